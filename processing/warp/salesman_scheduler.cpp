#include <set>

#include "processing/warp/route.h"
#include "processing/warp/scheduler.h"
#include "processing/warp/sweep.h"

namespace fccd::warp {
namespace {

constexpr std::size_t most_batch_pixels = std::size_t{4} << 20U;
/// Runs are routed this many at a time, as the search is quadratic.
constexpr std::size_t most_stops = 256;

/// Blocks that follow each other, row by row, in an output tile.
struct Run {
    std::span<const Block> blocks;
    std::set<std::size_t> input_tiles;
};

/// The fewest runs with at most `capacity` input tiles each, unless one block alone has more.
std::vector<Run> cut_into_runs(std::span<const Block> blocks, const Tiling& input_tiles,
                               std::size_t capacity) {
    std::vector<Run> runs;
    for (const Block& block : blocks) {
        std::size_t fresh = 0;
        input_tiles.for_each_under(block.reach, [&](std::size_t tile) {
            fresh += runs.empty() || !runs.back().input_tiles.contains(tile) ? 1 : 0;
        });
        if (runs.empty() || (fresh > 0 && runs.back().input_tiles.size() + fresh > capacity)) {
            runs.push_back({{&block, 0}, {}});
        }
        Run& run = runs.back();
        run.blocks = {run.blocks.data(), &block + 1};
        input_tiles.for_each_under(block.reach, [&](std::size_t tile) { run.input_tiles.insert(tile); });
    }
    return runs;
}

class SalesmanScheduler : public Scheduler {
public:
    SalesmanScheduler(Job& job, const Budget& budget) : job_{job}, sweep_{job} {
        batches = budget.batches(0.25, most_batch_pixels);
        capacity_ = 1 + budget.left_after(batches) / job.input.chunk_bytes(0);
        job.input.set_cache_bytes(capacity_ * job.input.chunk_bytes(0));
    }

    [[nodiscard]] std::size_t items(std::size_t /*round*/) const override {
        return job_.planes() * batches.count();
    }

    void process(std::size_t /*round*/, std::size_t item, Buffer& result) override {
        const std::size_t plane = item / batches.count();
        for (const std::size_t tile : tiles_of(batches, item % batches.count())) {
            std::vector<Block> blocks = job_.blocks_of(tile);
            std::ranges::sort(blocks, {}, [](const Block& block) {
                return std::pair{block.pixels.top, block.pixels.left};
            });
            const std::vector<Run> runs = cut_into_runs(blocks, job_.input_tiles, capacity_);
            const Canvas<std::byte> canvas = job_.blank_tile(tile, buffer_);
            for (std::size_t first = 0; first < runs.size(); first += most_stops) {
                travel(plane, std::span{runs}.subspan(first, std::min(most_stops, runs.size() - first)),
                       canvas);
            }
            job_.encode(plane, tile, buffer_, result);
        }
    }

private:
    void travel(std::size_t plane, std::span<const Run> runs, const Canvas<std::byte>& canvas) {
        const auto cached = [&](std::size_t tile) { return job_.input.holds(job_.input_chunk(plane, tile)); };
        const auto reads = [&](std::size_t from, std::size_t to) -> std::size_t {
            return std::ranges::count_if(runs[to].input_tiles, [&](std::size_t tile) {
                return from == runs.size() ? !cached(tile) : !runs[from].input_tiles.contains(tile);
            });
        };
        for (const std::size_t stop : cheap_route(runs.size(), reads)) {
            const Run& run = runs[stop];
            // Used now, so that the tiles which must be read do not push them out of the cache.
            for (const std::size_t tile : run.input_tiles) {
                if (cached(tile)) {
                    std::ignore = job_.input.chunk(job_.input_chunk(plane, tile));
                }
            }
            sweep_.run(
                plane, run.blocks, requests_of(run.blocks, job_.input_tiles),
                [&](std::size_t) { return canvas; }, [](std::size_t) {});
        }
    }

    Job& job_;
    Sweep sweep_;
    /// In input tiles.
    std::size_t capacity_;
    Buffer buffer_;
};

}  // namespace

std::unique_ptr<Scheduler> salesman_scheduler(Job& job, const Budget& budget) {
    return std::make_unique<SalesmanScheduler>(job, budget);
}

}  // namespace fccd::warp
