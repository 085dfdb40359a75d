#pragma once

#include <atomic>
#include <memory>

#include "daemon/station/setup.h"
#include "processing/core/task_thread.h"
#include "processing/xpcs/result.h"

namespace fccd {

class MPIFCCD;
class SharedAnalysis;

/// Xpcs1:. Correlates each acquisition while it runs, on a thread of low priority.
///
/// Storage comes first. Frames wait in a bounded queue, and one that finds it full is skipped and counts as
/// missing. No failure here is ever thrown at the acquisition.
class LiveCorrelator {
public:
    static constexpr std::size_t default_queue_bytes = 256 * mebibyte;

    /// With an `engine`, its later ranks share the work, and `end_run` must come from its thread.
    LiveCorrelator(Board& board, const Setup& setup, const DataRoot& root, MPIFCCD* engine,
                   std::size_t queue_bytes = default_queue_bytes);
    ~LiveCorrelator();
    LiveCorrelator(const LiveCorrelator&) = delete;
    LiveCorrelator& operator=(const LiveCorrelator&) = delete;

    // One run's calls come one after another, though not from one thread. Unless Xpcs1:Enable is on at the
    // start, they only clear the last result.

    /// Clears the last result at once, so that no client takes it for this run's. A `preview` is not saved,
    /// and starts afresh whenever the qmap changes.
    void start_run(const Recipe& recipe, bool preview);
    /// Every frame of the run, in order. Never waits.
    void offer(const FrameForms& forms);
    /// Waits until the result of all frames is on the board, and in its file.
    void end_run();

private:
    using Clock = std::chrono::steady_clock;

    /// How far the run has come.
    struct Progress {
        std::uint64_t next_number = 0;
        std::uint64_t skipped = 0;
    };

    struct Run {
        Recipe recipe;
        bool preview;
    };

    void watch_settings();

    // On the thread.
    /// Ends the analysis, and says why, if `step` throws.
    void guarded(const std::function<void()>& step);
    void begin(const Recipe& recipe, Settings settings);
    void restart();
    void publish_if_due();
    void publish(bool last);
    void save();
    void show_qmap();
    [[nodiscard]] Settings present_settings() const;
    void resolve_paths(Settings& settings) const;

    Board& board_;
    const Setup& setup_;
    const DataRoot& root_;
    MPIFCCD* engine_;
    std::size_t queue_bytes_;

    // The side of the acquisition.
    bool active_ = false;
    /// Whether the board shows the last run.
    bool has_run_ = false;
    Storage form_ = Storage::sparse;
    std::optional<Progress> offered_;
    std::unique_ptr<BufferPool> copies_;
    std::atomic<std::size_t> queued_bytes_ = 0;

    // The side of the clients, which write one at a time.
    std::vector<Value> qmap_settings_;
    std::vector<Value> bin_settings_;
    std::atomic<bool> qmap_stale_ = false;

    // The thread's own.
    std::optional<Run> run_;
    std::unique_ptr<SharedAnalysis> analysis_;
    std::optional<Progress> taken_;
    std::uint64_t skipped_before_ = 0;
    xpcs::Result result_;
    Clock::time_point next_publication_;

    TaskThread thread_;
};

}  // namespace fccd
