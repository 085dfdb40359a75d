#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "daemon/acquisition/camera_source.h"
#include "processing/io/chunk_pipeline.h"

namespace fccd {

/// The books of a job on the sink rank: what the source reported, plus what the sink counted. Thread-safe.
class Ledger {
public:
    /// Opens the books of another job.
    void start_job();
    /// Goes on in the same books with another source. `on_ready` is called when that listens, and `on_end`
    /// when it takes no more frames. They must not block.
    void start_stream(std::function<void()> on_ready, std::function<void()> on_end);

    void receive(std::span<const std::byte> source_report);
    void add(const Counters& counters);
    void count_frames(FrameStatus status, std::uint64_t frames = 1);

    [[nodiscard]] SourceReport source() const;
    [[nodiscard]] Counters counters() const;
    /// Of this job and all before it.
    [[nodiscard]] Counters all_counters() const;
    /// From the source's first report to now.
    [[nodiscard]] std::chrono::duration<double> elapsed() const;

private:
    mutable std::mutex mutex_;
    SourceReport source_;
    Counters counted_;
    Counters earlier_;
    std::function<void()> on_ready_;
    std::function<void()> on_end_;
    std::optional<std::chrono::steady_clock::time_point> start_;
};

/// The sentence that tells the user of partial and missing frames.
[[nodiscard]] std::string describe_loss(const Counters& books);

/// Shows rate, loss and queue depth while it lives. It has its own thread, so it also speaks when the disk
/// hangs.
class ProgressLine {
public:
    using DiskLoad = std::function<ChunkPipeline::Load()>;

    explicit ProgressLine(const Ledger& ledger, DiskLoad disk_load = {});

private:
    std::jthread thread_;
};

}  // namespace fccd
