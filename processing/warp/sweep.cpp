#include "processing/warp/sweep.h"

#include <cstring>

#include "processing/core/text.h"

namespace fccd::warp {
namespace {

std::size_t window_bytes(const Job& job) {
    const Box tile = job.input_tiles.box(0);
    return sample_bytes(job.sampling.type) * (tile.columns() + 2) * (tile.rows() + 2) +
           Canvas<std::byte>::slack_bytes;
}

}  // namespace

std::vector<Request> requests_of(std::span<const Block> blocks, const Tiling& input_tiles) {
    std::vector<Request> requests;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
        input_tiles.for_each_under(blocks[block].reach,
                                   [&](std::size_t tile) { requests.push_back({tile, block}); });
    }
    std::ranges::stable_sort(requests, {}, &Request::input_tile);
    return requests;
}

Sweep::Sweep(Job& job) : job_{job} {
    // The kernels' offsets have 32 bits.
    if (window_bytes(job) >= most_chunk_bytes) {
        throw InputError{"the input is stored in pieces of {}, which is too large to warp. Save it in tiles",
                         format_bytes(window_bytes(job))};
    }
    const std::size_t size = sample_bytes(job.sampling.type);
    window_.resize(window_bytes(job));
    last_rows_.fill(std::vector<std::byte>((job.input_tiles.columns + 1) * size));
    last_column_.resize(job.input_tiles.box(0).rows() * size);
}

std::size_t Sweep::bytes_for(const Job& job) {
    const std::size_t edges = 2 * job.input_tiles.columns + job.input_tiles.box(0).rows();
    return Buffer::capacity_for(window_bytes(job)) + edges * sample_bytes(job.sampling.type) +
           job.input.chunk_bytes(0) + job.input.decoding_bytes();
}

void Sweep::visit(std::size_t plane, std::size_t tile, const Box& reach) {
    const ChunkId id = job_.input_chunk(plane, tile);
    const ImageStore::Chunk chunk = job_.input.chunk(id);
    if (job_.dry_run) {
        return;
    }
    const Box whole = job_.input_tiles.box(tile);
    const Box part = whole.within(reach);
    window_box_ = {part.left - 1, part.top - 1, part.right + 1, part.bottom + 1};
    const std::size_t size = sample_bytes(job_.sampling.type);
    const std::size_t row_bytes = part.columns() * size;
    const Extent& shape = job_.input.levels().front().chunk;
    const Extent at = job_.corner_of(plane);
    const std::size_t first = shape.offset_of({at.t % shape.t, at.c % shape.c, at.z % shape.z, 0,
                                               static_cast<std::size_t>(part.left - whole.left)});

    // What is taken from the edges is stale unless a block reaches into that neighbour, and only then used.
    std::byte* row = window_.bytes().data();
    std::memcpy(row, &last_rows_.at((id.place.y + 1) % 2)[part.left * size], size + row_bytes);
    for (std::int32_t y = part.top - whole.top; y < part.bottom - whole.top; ++y) {
        row += row_bytes + 2 * size;
        std::memcpy(row, &last_column_[y * size], size);
        std::memcpy(row + size, &(*chunk)[(first + y * shape.x) * size], row_bytes);
        std::memcpy(&last_column_[y * size], row + row_bytes, size);
    }
    std::memcpy(&last_rows_.at(id.place.y % 2)[(part.left + 1) * size], row + size, row_bytes);
}

void Sweep::serve(const Block& block, const Canvas<std::byte>& output) const {
    if (!job_.dry_run) {
        sample(block, job_.sampling, {window_box_, window_.bytes().data()}, output);
    }
}

}  // namespace fccd::warp
