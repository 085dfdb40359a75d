#include "processing/warp/scheduler.h"
#include "processing/warp/sweep.h"

namespace fccd::warp {
namespace {

constexpr std::size_t most_batch_pixels = std::size_t{64} << 20U;

class OnDemandScheduler : public Scheduler {
public:
    OnDemandScheduler(Job& job, const Budget& budget) : job_{job}, sweep_{job} {
        // Batches share whole strips, and planes share chunks that are deep, so those are worth keeping.
        const Extent& chunk = job.input.levels().front().chunk;
        const bool shared = chunk.planes() > 1 || std::max(chunk.x, chunk.y) > 2048;
        batches = budget.batches(shared ? 0.25 : 1, most_batch_pixels);
        job.input.set_cache_bytes(shared ? budget.left_after(batches) : 0);
    }

    [[nodiscard]] std::size_t items(std::size_t /*round*/) const override {
        return job_.planes() * batches.count();
    }

    void process(std::size_t /*round*/, std::size_t item, Buffer& result) override {
        const std::size_t plane = item / batches.count();
        std::vector<Active> tiles;
        std::vector<Block> blocks;
        std::vector<std::uint32_t> owners;
        for (const std::size_t tile : tiles_of(batches, item % batches.count())) {
            const std::vector<Block> own = job_.blocks_of(tile);
            blocks.insert(blocks.end(), own.begin(), own.end());
            owners.resize(blocks.size(), tiles.size());
            tiles.push_back({tile});
        }
        const std::vector<Request> requests = requests_of(blocks, job_.input_tiles);
        for (const Request& request : requests) {
            ++tiles[owners[request.block]].waiting;
        }

        // A tile has memory only from its first request to its last, so that it is encoded from the CPU's
        // cache.
        const auto open = [&](Active& tile) -> const Canvas<std::byte>& {
            if (!tile.buffer) {
                tile.buffer = pool_.acquire();
                tile.canvas = job_.blank_tile(tile.number, *tile.buffer);
            }
            return tile.canvas;
        };
        const auto close_if_done = [&](Active& tile) {
            if (tile.waiting == 0) {
                open(tile);
                job_.encode(plane, tile.number, *tile.buffer, result);
                tile.buffer.reset();
            }
        };
        std::ranges::for_each(tiles, close_if_done);
        sweep_.run(
            plane, blocks, requests, [&](std::size_t block) { return open(tiles[owners[block]]); },
            [&](std::size_t block) {
                --tiles[owners[block]].waiting;
                close_if_done(tiles[owners[block]]);
            });
    }

private:
    struct Active {
        std::size_t number;
        std::size_t waiting = 0;
        Lease buffer{};
        Canvas<std::byte> canvas{};
    };

    Job& job_;
    Sweep sweep_;
    BufferPool pool_;
};

}  // namespace

std::unique_ptr<Scheduler> on_demand_scheduler(Job& job, const Budget& budget) {
    return std::make_unique<OnDemandScheduler>(job, budget);
}

}  // namespace fccd::warp
