#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "processing/core/buffer.h"

namespace fccd {

/// Compresses chunks on several threads, and does all writing on one, in the order of submission.
///
/// One thread submits, and waits while the queue is over its size. After a write has thrown, later ones
/// are dropped, so the file never describes data that it lacks, and the next call here throws that error.
class ChunkPipeline {
public:
    /// Gets the compressed chunk.
    using Write = std::function<void(std::span<const std::byte>)>;

    struct Load {
        /// The share of the queue in use, from 0 to 1.
        double fill = 0;
        /// How long the write in progress has taken so far.
        std::chrono::duration<double> stalled_for{};
    };

    explicit ChunkPipeline(std::size_t queue_bytes);
    /// Drops what is still queued.
    ~ChunkPipeline();
    ChunkPipeline(const ChunkPipeline&) = delete;
    ChunkPipeline& operator=(const ChunkPipeline&) = delete;

    void submit(Lease chunk, std::size_t element_bytes, Write write);
    /// Runs `task` on the writing thread, after everything submitted before it.
    void submit(std::function<void()> task);
    /// Waits until the queue is empty.
    void drain();
    /// As `drain`, but forgets a failure, so that the pipeline can be used again.
    void reset();

    // Thread-safe.
    [[nodiscard]] std::size_t queued_bytes() const;
    [[nodiscard]] Load load() const;

private:
    struct Job {
        Lease chunk;
        std::size_t element_bytes = 0;
        std::size_t cost_bytes = 0;
        Write write;
        bool ready = false;
    };

    void enqueue(Job job);
    void compress_chunks();
    void write_chunks();

    std::size_t queue_bytes_;
    mutable std::mutex mutex_;
    std::condition_variable chunk_waiting_;
    std::condition_variable job_ready_;
    std::condition_variable job_done_;
    std::deque<Job> jobs_;
    std::deque<Job*> uncompressed_;
    std::size_t queued_bytes_ = 0;
    std::optional<std::chrono::steady_clock::time_point> writing_since_;
    std::exception_ptr error_;
    bool closing_ = false;
    std::vector<std::jthread> threads_;
};

}  // namespace fccd
