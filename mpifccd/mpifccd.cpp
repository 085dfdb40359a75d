#include "mpifccd/mpifccd.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "mpifccd/link.h"
#include "mpifccd/stream.h"

namespace fccd {

MPIFCCD::MPIFCCD() : link_{std::make_unique<Link>(launched())} {}

MPIFCCD::~MPIFCCD() {
    if (link_->broken()) {
        // A surviving rank may still be reading from the buffers of unfinished sends.
        std::ignore = link_.release();
    }
}

bool MPIFCCD::launched() {
    return std::ranges::any_of(std::array{"PMI_RANK", "PMI_ID", "PMIX_RANK"}, [](const char* name) {
        return std::getenv(name) != nullptr;  // NOLINT(concurrency-mt-unsafe): no thread sets variables
    });
}

int MPIFCCD::rank() const {
    return link_->rank();
}

int MPIFCCD::ranks() const {
    return link_->ranks();
}

int MPIFCCD::sink_rank() const {
    return link_->sink_rank();
}

bool MPIFCCD::runs_source() const {
    return rank() == Link::source_rank;
}

bool MPIFCCD::runs_sink() const {
    return rank() == sink_rank();
}

void MPIFCCD::stream(const StreamJob& job) {
    together([&] { Stream{*link_, job}.run(); });
}

void MPIFCCD::together(const std::function<void()>& step) {
    std::uint64_t failure = 0;  // twice (1 + the rank), plus 1 for bad input
    std::vector<char> reason;
    try {
        step();
    } catch (const RankLost&) {
        throw;
    } catch (const std::exception& error) {
        const bool bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
        failure = 2 * (1 + static_cast<std::uint64_t>(rank())) + (bad_input ? 1 : 0);
        const std::string_view text = error.what();
        reason.assign(text.begin(), text.end());
    }
    const std::span outcome{&failure, 1};
    reduce(outcome, Reduction::max);
    broadcast_bytes(sink_rank(), std::as_writable_bytes(outcome));
    if (failure == 0) {
        return;
    }
    broadcast_from(static_cast<int>(failure / 2 - 1), reason);
    if (failure % 2 == 1) {
        throw InputError{"{}", std::string_view{reason}};
    }
    throw Error{"{}", std::string_view{reason}};
}

void MPIFCCD::reduce(std::span<std::uint64_t> values, Reduction reduction) {
    link_->reduce(values, reduction);
}

void MPIFCCD::broadcast_bytes(int root, std::span<std::byte> bytes) {
    link_->broadcast(root, bytes);
}

void MPIFCCD::within(std::chrono::duration<double> deadline, const std::function<void()>& calls) {
    link_->set_deadline(deadline);
    try {
        calls();
    } catch (...) {
        link_->set_deadline(std::nullopt);
        throw;
    }
    link_->set_deadline(std::nullopt);
}

Mailbox& MPIFCCD::mailbox() {
    return link_->mailbox();
}

void MPIFCCD::carry_mail_until(const std::function<bool()>& done) {
    link_->wait_until(done);
}

bool MPIFCCD::broken() const {
    return link_->broken();
}

void MPIFCCD::abort(int exit_status) {
    link_->abort(exit_status);
}

}  // namespace fccd
