#pragma once

#include <filesystem>

#include "daemon/station/board.h"
#include "daemon/station/running_sum.h"
#include "processing/core/task_thread.h"
#include "processing/fastccd/run_reader.h"

namespace fccd {

/// A run file or a dark file, shown as the daemon shows its camera. File1:Frame chooses the frame. A file
/// that is still being written is followed.
class FileStation : public Board {
public:
    /// Throws InputError if the file is of neither kind.
    explicit FileStation(std::filesystem::path path);
    ~FileStation() override;
    FileStation(const FileStation&) = delete;
    FileStation& operator=(const FileStation&) = delete;

    /// View1:Sum is added up bit by bit, for as long as it is asked for.
    [[nodiscard]] std::shared_ptr<const Image> array(std::string_view name) const override;

private:
    void open_run();
    void open_dark();
    void follow_writer();
    void show_state();
    void request_frame(std::uint64_t index);
    void show_requested_frame();
    void keep_summing();
    /// For a moment, and not while a request for a frame waits.
    void add_to_sum();
    /// Announces what `step` throws.
    void attempt(const std::function<void()>& step);

    std::filesystem::path path_;
    std::atomic<std::uint64_t> requested_ = 0;
    std::atomic<bool> request_waits_ = false;
    mutable std::atomic<bool> sum_wanted_ = false;

    // Of `thread_`.
    std::unique_ptr<RunReader> run_;
    bool growing_ = false;
    std::chrono::steady_clock::time_point next_look_;
    std::uint64_t frames_shown_ = 0;
    std::vector<float> scratch_;
    bool summing_ = false;
    RunningSum<double> sum_;
    std::uint64_t next_to_sum_ = 0;
    std::chrono::steady_clock::time_point next_sum_shown_;
    TaskThread thread_;
};

}  // namespace fccd
