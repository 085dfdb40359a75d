#pragma once

#include "daemon/station/running_sum.h"
#include "daemon/station/setup.h"
#include "processing/core/task_thread.h"

namespace fccd {

/// View1:, which is what a viewer needs to draw a live run: about 33 frames a second, the sum of all frames,
/// and the dark that goes with them.
class ViewFeed {
public:
    ViewFeed(Board& board, const Setup& setup);

    // From one thread.
    void start_run();
    /// Adds the frame to the sum. Takes a copy if it is time for one, or if `last` is set, and returns that
    /// or null.
    std::shared_ptr<const Snapshot> offer(const FrameForms& forms, const Geometry& geometry, std::uint64_t id,
                                          bool last);

private:
    /// Of the frames since the sum was last shown. Narrow, so that it stays in the cache.
    using PartSum = RunningSum<std::uint32_t>;

    void add_to_sum(const ReducedFrame& sparse, const Geometry& geometry);
    void restart_sum();
    /// On the thread's own time, so that the end of a run never waits for it.
    void show_sum();
    void show_setup();

    Board& board_;
    const Setup& setup_;

    std::uint64_t frame_index_ = 0;
    std::chrono::steady_clock::time_point next_frame_;
    std::atomic<bool> busy_ = false;

    std::mutex mutex_;
    PartSum part_;
    bool restarted_ = false;

    // Of `thread_`.
    PartSum spare_;
    std::chrono::steady_clock::time_point next_sum_;
    RunningSum<double> sum_;
    std::shared_ptr<const Dark> dark_shown_;
    TaskThread thread_;
};

}  // namespace fccd
