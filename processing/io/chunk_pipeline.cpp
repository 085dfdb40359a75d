#include "processing/io/chunk_pipeline.h"

#include <algorithm>

#include "processing/core/parallel.h"
#include "processing/io/blosc_filter.h"

namespace fccd {
namespace {

std::exception_ptr attempt(const auto& step) {
    try {
        step();
        return nullptr;
    } catch (const std::exception&) {
        return std::current_exception();
    }
}

}  // namespace

ChunkPipeline::ChunkPipeline(std::size_t queue_bytes) : queue_bytes_{queue_bytes} {
    threads_.emplace_back([this] { write_chunks(); });
    for (std::size_t i = 0; i < std::min<std::size_t>(usable_cores(), 8); ++i) {
        threads_.emplace_back([this] { compress_chunks(); });
    }
}

ChunkPipeline::~ChunkPipeline() {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
    chunk_waiting_.notify_all();
    job_ready_.notify_all();
}

void ChunkPipeline::submit(Lease chunk, std::size_t element_bytes, Write write) {
    const std::size_t size = chunk->size();
    enqueue({std::move(chunk), element_bytes, size, std::move(write)});
}

void ChunkPipeline::submit(std::function<void()> task) {
    constexpr std::size_t nominal_bytes = 4096;  // so that tasks alone cannot pile up without bound
    enqueue({nullptr, 0, nominal_bytes, [task = std::move(task)](auto /*no chunk*/) { task(); }, true});
}

void ChunkPipeline::enqueue(Job job) {
    std::unique_lock lock{mutex_};
    job_done_.wait(lock, [this] { return queued_bytes_ < queue_bytes_; });
    if (error_) {
        std::rethrow_exception(error_);
    }
    queued_bytes_ += job.cost_bytes;
    Job& queued = jobs_.emplace_back(std::move(job));
    if (queued.ready) {
        job_ready_.notify_one();
    } else {
        uncompressed_.push_back(&queued);
        lock.unlock();
        chunk_waiting_.notify_one();
    }
}

void ChunkPipeline::drain() {
    std::unique_lock lock{mutex_};
    job_done_.wait(lock, [this] { return jobs_.empty(); });
    if (error_) {
        std::rethrow_exception(error_);
    }
}

void ChunkPipeline::reset() {
    std::unique_lock lock{mutex_};
    job_done_.wait(lock, [this] { return jobs_.empty(); });
    error_ = nullptr;
}

std::size_t ChunkPipeline::queued_bytes() const {
    const std::scoped_lock lock{mutex_};
    return queued_bytes_;
}

ChunkPipeline::Load ChunkPipeline::load() const {
    const std::scoped_lock lock{mutex_};
    const auto now = std::chrono::steady_clock::now();
    return {std::min(1.0, static_cast<double>(queued_bytes_) / static_cast<double>(queue_bytes_)),
            now - writing_since_.value_or(now)};
}

void ChunkPipeline::compress_chunks() {
    Buffer packed;
    while (true) {
        std::unique_lock lock{mutex_};
        chunk_waiting_.wait(lock, [this] { return closing_ || !uncompressed_.empty(); });
        if (closing_) {
            return;
        }
        Job& job = *uncompressed_.front();
        uncompressed_.pop_front();
        lock.unlock();
        const std::exception_ptr error = attempt([&] {
            blosc_filter::compress(job.chunk->bytes(), job.element_bytes, packed);
            job.chunk->clear();
            job.chunk->append(packed.bytes());
        });
        lock.lock();
        error_ = error_ ? error_ : error;
        job.ready = true;
        lock.unlock();
        job_ready_.notify_one();
    }
}

void ChunkPipeline::write_chunks() {
    std::unique_lock lock{mutex_};
    while (true) {
        job_ready_.wait(lock, [this] { return closing_ || (!jobs_.empty() && jobs_.front().ready); });
        if (closing_) {
            return;
        }
        const Job& job = jobs_.front();
        if (!error_) {
            writing_since_ = std::chrono::steady_clock::now();
            lock.unlock();
            const std::exception_ptr error =
                attempt([&] { job.write(job.chunk ? job.chunk->bytes() : std::span<std::byte>{}); });
            lock.lock();
            error_ = error_ ? error_ : error;
            writing_since_.reset();
        }
        queued_bytes_ -= job.cost_bytes;
        jobs_.pop_front();
        job_done_.notify_one();
    }
}

}  // namespace fccd
