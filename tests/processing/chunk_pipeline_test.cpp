#include "processing/io/chunk_pipeline.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <latch>
#include <numeric>

#include "processing/core/error.h"
#include "processing/io/blosc_filter.h"

namespace fccd {
namespace {

constexpr std::size_t chunk_bytes = 65536;

Lease chunk_of(BufferPool& pool, std::uint32_t value) {
    Lease chunk = pool.acquire();
    chunk->resize(chunk_bytes);
    std::ranges::fill(view_as<std::uint32_t>(chunk->bytes()), value);
    return chunk;
}

TEST(ChunkPipeline, WritesInTheOrderOfSubmission) {
    BufferPool pool;
    std::vector<std::uint32_t> written;
    ChunkPipeline pipeline{8 * chunk_bytes};
    for (std::uint32_t value = 0; value < 300; value += 2) {
        pipeline.submit(chunk_of(pool, value), 4, [&](std::span<const std::byte> packed) {
            Buffer chunk;
            blosc_filter::decompress(packed, chunk);
            written.push_back(view_as<std::uint32_t>(chunk.bytes()).back());
        });
        pipeline.submit([&written, value] { written.push_back(value + 1); });
    }
    pipeline.drain();

    std::vector<std::uint32_t> expected(300);
    std::ranges::iota(expected, 0U);
    EXPECT_EQ(written, expected);
}

TEST(ChunkPipeline, AHungDiskFillsTheQueueNoFurtherAndShowsInTheLoad) {
    BufferPool pool;
    std::latch hung{1};
    std::latch disk_back{1};
    std::atomic<int> written = 0;
    ChunkPipeline pipeline{4 * chunk_bytes};
    pipeline.submit([&] {
        hung.count_down();
        disk_back.wait();
    });
    hung.wait();
    auto producer = std::async(std::launch::async, [&] {
        for (int i = 0; i < 50; ++i) {
            pipeline.submit(chunk_of(pool, 0), 4, [&](auto /*packed*/) { ++written; });
        }
    });
    while (pipeline.load().fill < 1) {
        std::this_thread::yield();
    }

    EXPECT_EQ(producer.wait_for(std::chrono::milliseconds{20}), std::future_status::timeout);
    EXPECT_LT(pipeline.queued_bytes(), 5 * chunk_bytes);
    EXPECT_GE(pipeline.load().stalled_for.count(), 0.02);
    disk_back.count_down();
    producer.get();
    pipeline.drain();
    EXPECT_EQ(written, 50);
}

TEST(ChunkPipeline, WritesNothingAfterAFailure) {
    ChunkPipeline pipeline{mebibyte};
    std::latch both_queued{1};
    bool wrote_later = false;
    pipeline.submit([&] {
        both_queued.wait();
        throw Error{"disk gone"};
    });
    pipeline.submit([&] { wrote_later = true; });
    both_queued.count_down();

    EXPECT_THROW(pipeline.drain(), Error);
    EXPECT_THROW(pipeline.submit([] {}), Error);
    EXPECT_FALSE(wrote_later);
}

}  // namespace
}  // namespace fccd
