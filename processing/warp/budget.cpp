#include "processing/warp/budget.h"

#include <bit>
#include <cmath>

#include "processing/core/text.h"
#include "processing/warp/sweep.h"

namespace fccd::warp {
namespace {

/// Code, libraries, stacks and the allocator's slack, as measured, and what MPI adds.
constexpr std::size_t program_bytes = 56 * mebibyte;
constexpr std::size_t mpi_bytes = 24 * mebibyte;
/// The small patches around a control point, as blocks and requests.
constexpr std::size_t point_bytes = 48 << 10U;
/// A TIFF file's tables of its tiles.
constexpr std::size_t index_bytes = 64;

/// The blocks of an output tile and their requests, in vectors that may be half empty.
std::size_t mapping_bytes(const Job& job) {
    const std::size_t blocks = job.output_tiles.tile_columns / Block::side + 1;
    const std::size_t requests =
        (2 + Block::side / job.input_tiles.tile_rows) * (2 + Block::side / job.input_tiles.tile_columns);
    return 2 * blocks * blocks * (sizeof(Block) + requests * sizeof(Request));
}

}  // namespace

std::size_t encoded_bytes(const Job& job) {
    return job.output_tile_bytes() * 127 / 100 + 1024;
}

std::vector<std::size_t> tiles_of(const Tiling& batches, std::size_t batch) {
    std::vector<std::size_t> tiles;
    Tiling{batches.columns, batches.rows}.for_each_under(batches.box(batch),
                                                         [&](std::size_t tile) { tiles.push_back(tile); });
    return tiles;
}

Budget::Budget(const Job& job, const Settings& settings, std::size_t ranks, std::size_t results)
    : job_{job},
      ranks_{ranks},
      // The writer holds about one more of each tile while it makes the smaller levels.
      tile_bytes_{Buffer::capacity_for(job.output_tile_bytes() + Canvas<std::byte>::slack_bytes) +
                  (results + 1) * encoded_bytes(job) + mapping_bytes(job)} {
    const std::size_t points = job.landmarks.points.size();
    const std::size_t spline_bytes = settings.text("method") == "tps" ? points * points * sizeof(double) : 0;
    const std::size_t huge_page_slack = (results + 4) * 2 * mebibyte;
    const std::size_t least = program_bytes + (ranks > 1 ? mpi_bytes : 0) + huge_page_slack +
                              Mesh::cache_bytes + std::max(points * point_bytes, spline_bytes) +
                              Sweep::bytes_for(job) +
                              (job.input_tiles.count() + job.output_tiles.count()) * index_bytes +
                              job.output.writer_bytes() + tile_bytes_;
    const std::size_t limit = memory_limit_bytes(settings);
    if (limit < least) {
        throw InputError{
            "this warp needs --memory {}MiB or more, for input tiles of {} and an output {} pixels wide. "
            "Raise "
            "it, lower --chunk, or save the input in smaller tiles",
            least / mebibyte + 1, format_bytes(job.input.chunk_bytes(0)), job.output_tiles.columns};
    }
    spare_bytes_ = limit - least;
}

Tiling Budget::batches(double share, std::size_t most_pixels) const {
    const Tiling& tiles = job_.output_tiles;
    const auto affordable =
        static_cast<std::size_t>(static_cast<double>(spare_bytes_) * share) / tile_bytes_ + 1;
    // Enough items that no rank waits long for the last, nor the writer for the first.
    const std::size_t balanced = std::max<std::size_t>(tiles.count() * job_.planes() / (8 * ranks_), 4);
    const std::size_t count = std::max<std::size_t>(
        std::min({affordable, balanced, most_pixels / (tiles.tile_columns * tiles.tile_rows)}), 1);
    // Near a square, which draws on the fewest input tiles; with even sides, which leave the writer the
    // fewest unfinished tiles of the next level.
    const std::size_t rows = std::min(
        std::bit_floor(static_cast<std::size_t>(std::sqrt(static_cast<double>(count) * 1.5))), tiles.down());
    const std::size_t columns = std::max<std::size_t>(count / rows / 2 * 2, 1);
    return {tiles.across(), tiles.down(), std::min(columns, tiles.across()), rows};
}

std::size_t Budget::left_after(const Tiling& batches) const {
    return spare_bytes_ - (batches.tile_columns * batches.tile_rows - 1) * tile_bytes_;
}

}  // namespace fccd::warp
