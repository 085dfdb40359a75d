#pragma once

#include "daemon/station/view_feed.h"
#include "processing/core/task_thread.h"

namespace fccd {

/// image1:, Pva1:, Stats1: and ROI1:. They see about ten frames a second, and the last of each counted run.
/// It passes every frame on to View1:.
class Display {
public:
    Display(Board& board, const Setup& setup);

    void start_run() { view_.start_run(); }
    /// Takes a copy if it is time for one, or if `last` is set. From one thread.
    void offer(const FrameForms& forms, const Geometry& geometry, std::uint64_t id, bool last);
    /// Waits until what was offered is on the board.
    void finish() {
        thread_.call([] {});
    }

private:
    [[nodiscard]] Region region_in(std::size_t columns, std::size_t rows) const;
    [[nodiscard]] bool takes_region(std::string_view block) const;
    void show_sizes(std::size_t columns, std::size_t rows);
    void show(const std::shared_ptr<const Snapshot>& whole);
    void show_statistics(const WordImage& image);

    Board& board_;
    ViewFeed view_;
    std::chrono::steady_clock::time_point next_;
    std::atomic<bool> busy_ = false;
    std::uint64_t last_id_ = 0;
    TaskThread thread_;
};

}  // namespace fccd
