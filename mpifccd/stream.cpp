#include "mpifccd/stream.h"

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

namespace fccd {

using namespace std::chrono_literals;
using Kind = Message::Kind;

namespace {

void deliver(Sink& sink, std::uint64_t item, const Message& outcome) {
    const auto bytes = outcome.payload->bytes();
    if (outcome.kind == Kind::result) {
        sink.consume(bytes);
        return;
    }
    try {
        sink.failed(item, std::string_view{view_as<const char>(bytes)});
    } catch (const Error& error) {
        if (outcome.kind == Kind::refusal) {
            throw InputError{"{}", error.what()};
        }
        throw;
    }
}

}  // namespace

Stream::Stream(Link& link, const StreamJob& job)
    : link_{link},
      job_{job},
      window_{window_for(job.depth, static_cast<std::size_t>(link.ranks()))},
      peers_(static_cast<std::size_t>(link.ranks())),
      results_(window_),
      runner_{job.stage, link.pool(Kind::result),
              [this](Message outcome) { finish_item(std::move(outcome)); }} {
    for (int peer = 0; peer < link_.ranks(); ++peer) {
        peers_[peer].talking = link_.talks_to(peer);
    }
}

std::size_t Stream::window_for(std::size_t depth, std::size_t ranks) {
    // A power of two, so that a ticket keeps its place among the results when it wraps.
    return std::min(std::bit_ceil(depth * (ranks + 2)), Message::tickets);
}

void Stream::run() {
    {
        std::jthread source;
        std::jthread sink;
        try {
            if (link_.rank() == Link::source_rank) {
                source = std::jthread{[this] { run_source(); }};
            }
            if (link_.rank() == link_.sink_rank()) {
                sink = std::jthread{[this] { run_sink(); }};
            }
            run_link();
        } catch (...) {
            abandon();
            throw;
        }
    }
    if (error_) {
        std::rethrow_exception(error_);
    }
}

void Stream::abandon() {
    const std::scoped_lock lock{mutex_};
    abandoned_ = true;
    handle(link_.rank(), {Control::Word::discard, 0});
    if (job_.slots != nullptr) {
        job_.slots->lift_limit();  // the lost rank keeps its slots, and the source may be waiting for one
    }
    sink_has_work_.notify_one();
}

void Stream::submit(Lease item) {
    const std::scoped_lock lock{mutex_};
    backlog_.push_back(std::move(item));
    dispatch();
}

void Stream::report(std::span<const std::byte> status) {
    Message message{.peer = link_.sink_rank(), .kind = Kind::report, .payload = link_.buffer(Kind::report)};
    message.payload->append(status);
    const std::scoped_lock lock{mutex_};
    post(std::move(message));
}

void Stream::run_source() {
    std::exception_ptr error;
    try {
        job_.source->run(*this);
    } catch (const std::exception&) {
        error = std::current_exception();
    }
    const std::scoped_lock lock{mutex_};
    if (!error_) {
        error_ = error;
    }
    source_ended_ = true;
    dispatch();
}

void Stream::finish_item(Message outcome) {
    const std::scoped_lock lock{mutex_};
    // Said first, so that it cannot come after the goodbye that the last result sets off.
    tell(Link::source_rank, Control::Word::item_done);
    outcome.peer = link_.sink_rank();
    post(std::move(outcome));
}

template <typename Call>
void Stream::call_sink(std::unique_lock<std::mutex>& lock, Call call) {
    if (sink_failed_) {
        return;
    }
    lock.unlock();
    try {
        call();
        lock.lock();
    } catch (const std::exception&) {
        lock.lock();
        sink_failed_ = true;
        error_ = std::current_exception();
        tell(Link::source_rank, Control::Word::discard);
    }
}

void Stream::run_sink() {
    std::unique_lock lock{mutex_};
    for (std::uint64_t next = 0; total_ != next;) {
        Message& waiting = results_[next % window_];
        if (waiting.payload) {
            const Message outcome = std::move(waiting);
            call_sink(lock, [&] { deliver(*job_.sink, next, outcome); });
            tell(Link::source_rank, Control::Word::delivered, ++next);
        } else if (abandoned_) {
            return;
        } else if (sink_has_work_.wait_for(lock, 100ms) == std::cv_status::timeout) {
            call_sink(lock, [&] { job_.sink->idle(); });
        }
    }
    say_goodbye();
}

void Stream::run_link() {
    std::vector<Message> outgoing;
    std::vector<Message> arrived;
    auto last_turn = Clock::now();
    auto last_traffic = last_turn;
    while (true) {
        for (Message& message : outgoing) {
            link_.send(std::move(message));
        }
        const bool moved = link_.poll(arrived) || !outgoing.empty();
        outgoing.clear();
        const auto now = Clock::now();
        if (moved) {
            last_traffic = now;
        }

        std::unique_lock lock{mutex_};
        // Capped, so that a pause of the whole job is not taken for the silence of a peer.
        watch(std::min<Clock::duration>(now - std::exchange(last_turn, now), 100ms));
        for (Message& message : arrived) {
            peers_[message.peer].silent_for = {};
            handle(std::move(message));
        }
        arrived.clear();
        if (outbox_.empty()) {
            if (said_goodbye_ && !link_.sending() && std::ranges::none_of(peers_, &Peer::talking)) {
                return;
            }
            link_has_work_.wait_for(lock, link_.ranks() > 1
                                              ? std::max(poll_interval(now - last_traffic), job_.least_sleep)
                                              : 20ms);
        }
        outgoing.swap(outbox_);
    }
}

void Stream::watch(Clock::duration elapsed) {
    if (job_.stop != nullptr && *job_.stop && !std::exchange(passed_on_stop_, true)) {
        tell(Link::source_rank, Control::Word::stop);
    }

    since_heartbeat_ += elapsed;
    const bool heartbeat = since_heartbeat_ > job_.deadline / 8;
    if (heartbeat) {
        since_heartbeat_ = {};
    }
    for (int rank = 0; rank < link_.ranks(); ++rank) {
        Peer& peer = peers_[rank];
        peer.silent_for += elapsed;
        if (peer.talking && peer.silent_for > job_.deadline) {
            link_.give_up(std::format("rank {} has not answered for {:g} s", rank, job_.deadline.count()));
        }
        if (peer.talking && heartbeat) {
            tell(rank, Control::Word::alive);
        }
    }

    const auto item = runner_.current_item();
    on_this_item_ = item && item == watched_item_ ? on_this_item_ + elapsed : Clock::duration{};
    watched_item_ = item;
    if (on_this_item_ > job_.deadline) {
        link_.give_up(
            std::format("rank {} has spent over {:g} s on one item", link_.rank(), job_.deadline.count()));
    }
}

// A message to this rank is handled within `post`, at most three calls deep.
// NOLINTBEGIN(misc-no-recursion)

void Stream::post(Message message) {
    if (message.peer == link_.rank()) {
        handle(std::move(message));
    } else if (!said_goodbye_ && !abandoned_) {
        outbox_.push_back(std::move(message));
        link_has_work_.notify_one();
    }
}

void Stream::tell(int peer, Control::Word word, std::uint64_t count) {
    Message message{.peer = peer, .kind = Kind::control, .payload = link_.buffer(Kind::control)};
    message.payload->append(bytes_of(Control{word, count}));
    post(std::move(message));
}

void Stream::handle(Message message) {
    switch (message.kind) {
        case Kind::item:
            runner_.add(std::move(message));
            break;
        case Kind::result:
        case Kind::failure:
        case Kind::refusal:
            results_[message.ticket % window_] = std::move(message);
            sink_has_work_.notify_one();
            break;
        case Kind::report:
            job_.sink->report(message.payload->bytes());
            break;
        case Kind::control:
            handle(message.peer, from_bytes<Control>(message.payload->bytes()));
            break;
    }
}

void Stream::handle(int peer, Control control) {
    using enum Control::Word;
    switch (control.word) {
        case item_done:
            --peers_[peer].items_held;
            dispatch();
            break;
        case delivered:
            acknowledged_ = control.count;
            dispatch();
            break;
        case discard:
            discarding_ = true;
            dispatch();
            [[fallthrough]];
        case stop:
            stopping_ = true;
            break;
        case total:
            total_ = control.count;
            sink_has_work_.notify_one();
            break;
        case goodbye:
            peers_[peer].talking = false;
            say_goodbye();
            break;
        case alive:
            break;
    }
}

void Stream::dispatch() {
    if (discarding_) {
        backlog_.clear();
    }
    while (!backlog_.empty() && dispatched_ < acknowledged_ + window_) {
        // A tie goes to rank 0, which needs no copy of the item.
        const auto idlest = std::ranges::min_element(peers_, {}, &Peer::items_held);
        if (idlest->items_held >= job_.depth) {
            break;
        }
        ++idlest->items_held;
        Message item{static_cast<int>(idlest - peers_.begin()), Kind::item, dispatched_++ % Message::tickets,
                     std::move(backlog_.front())};
        backlog_.pop_front();
        post(std::move(item));
    }
    if (source_ended_ && backlog_.empty() && !std::exchange(sent_total_, true)) {
        tell(link_.sink_rank(), Control::Word::total, dispatched_);
    }
}

void Stream::say_goodbye() {
    if (said_goodbye_) {
        return;
    }
    for (int peer = 0; peer < link_.ranks(); ++peer) {
        if (link_.talks_to(peer)) {
            tell(peer, Control::Word::goodbye);
        }
    }
    said_goodbye_ = true;
    link_has_work_.notify_one();
}

// NOLINTEND(misc-no-recursion)

}  // namespace fccd
