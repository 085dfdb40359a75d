#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include "mpifccd/link.h"
#include "mpifccd/stage_runner.h"

namespace fccd {

/// One rank's part in `MPIFCCD::stream`.
///
/// The ranks speak only in messages, and one sent to the rank itself is handled on the spot, so a single
/// rank runs the same code as many. The calling thread moves messages over the link; the source, the
/// stage and the sink each have a thread. One mutex guards all state, and is never held while they work.
///
/// Item n is sent only once the sink has taken item n - window. That bounds the results that can wait
/// for an earlier one, and cannot deadlock, because the earliest item always has its place.
class Stream : private Feed {
public:
    Stream(Link& link, const StreamJob& job);

    /// The most results that are on their way to the sink at once.
    [[nodiscard]] static std::size_t window_for(std::size_t depth, std::size_t ranks);

    /// Throws what this rank's source or sink threw, after every rank has finished.
    void run();

private:
    using Clock = std::chrono::steady_clock;

    struct Control {
        enum class Word : std::uint8_t {
            item_done,  ///< to the source: this rank has room for another item
            delivered,  ///< to the source: the sink has taken `count` results
            stop,       ///< to the source: make no more items
            discard,    ///< to the source: stop, and drop the items that wait, as the sink has failed
            total,      ///< to the sink: there are `count` items in all
            goodbye,    ///< the last message to this peer; the sink says it first
            alive,
        };
        Word word;
        std::uint64_t count;
    };

    struct Peer {
        std::size_t items_held = 0;
        Clock::duration silent_for{};
        /// True until its goodbye, for a rank that exchanges messages with this one.
        bool talking = false;
    };

    Lease acquire() override { return job_.slots->acquire(); }
    Lease try_acquire() override { return job_.slots->try_acquire(); }
    void submit(Lease item) override;
    void report(std::span<const std::byte> status) override;
    [[nodiscard]] double fill() const override { return job_.slots->fill(); }
    [[nodiscard]] bool stop_requested() const override { return stopping_; }

    // The threads.
    void run_source();
    void run_sink();
    void run_link();
    void finish_item(Message outcome);
    void abandon();
    /// Runs one call of the sink with the lock released. After one has thrown, no more are made.
    template <typename Call>
    void call_sink(std::unique_lock<std::mutex>& lock, Call call);

    // These need the mutex.
    void post(Message message);
    void tell(int peer, Control::Word word, std::uint64_t count = 0);
    void handle(Message message);
    void handle(int peer, Control control);
    void dispatch();
    void say_goodbye();
    void watch(Clock::duration elapsed);

    Link& link_;
    const StreamJob& job_;
    std::size_t window_;

    std::mutex mutex_;
    std::condition_variable link_has_work_;
    std::condition_variable sink_has_work_;
    std::vector<Message> outbox_;
    std::vector<Peer> peers_;
    std::exception_ptr error_;
    bool said_goodbye_ = false;
    bool passed_on_stop_ = false;
    bool abandoned_ = false;
    Clock::duration since_heartbeat_{};
    Clock::duration on_this_item_{};
    std::optional<std::uint64_t> watched_item_;

    // The source rank.
    std::deque<Lease> backlog_;
    std::uint64_t dispatched_ = 0;
    std::uint64_t acknowledged_ = 0;
    std::atomic<bool> stopping_{false};
    bool discarding_ = false;
    bool source_ended_ = false;
    bool sent_total_ = false;

    // The sink rank.
    std::vector<Message> results_;
    std::optional<std::uint64_t> total_;
    bool sink_failed_ = false;

    /// Last, so that its thread ends before the state that it calls into.
    StageRunner runner_;
};

}  // namespace fccd
