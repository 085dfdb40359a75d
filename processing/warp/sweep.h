#pragma once

#include "processing/warp/job.h"

namespace fccd::warp {

/// A block's need of one input tile.
struct Request {
    std::size_t input_tile;
    std::size_t block;

    auto operator<=>(const Request&) const = default;
};

/// Sorted, so that each tile's come together, and the tiles in order.
[[nodiscard]] std::vector<Request> requests_of(std::span<const Block> blocks, const Tiling& input_tiles);

/// Serves blocks from one input tile at a time. A bilinear sample can need four tiles, so they are visited in
/// order, and the last row and column of each are kept for its neighbours.
class Sweep {
public:
    explicit Sweep(Job& job);

    /// The most that one holds, with the tile that is being decoded.
    [[nodiscard]] static std::size_t bytes_for(const Job& job);

    /// Takes a tile from the job's store. `reach` must hold that of every block that draws on it.
    void visit(std::size_t plane, std::size_t tile, const Box& reach);
    /// Once a block has been served at each tile under its reach, its pixels are complete.
    void serve(const Block& block, const Canvas<std::byte>& output) const;

    /// Visits and serves all that the blocks need. `served` follows each request.
    void run(std::size_t plane, std::span<const Block> blocks, std::span<const Request> requests,
             auto canvas_for, auto served) {
        while (!requests.empty()) {
            const std::size_t tile = requests.front().input_tile;
            const std::span own{requests.begin(),
                                std::ranges::upper_bound(requests, tile, {}, &Request::input_tile)};
            Box reach = blocks[own.front().block].reach;
            for (const Request& request : own) {
                reach = reach.joined(blocks[request.block].reach);
            }
            visit(plane, tile, reach);
            for (const Request& request : own) {
                serve(blocks[request.block], canvas_for(request.block));
                served(request.block);
            }
            requests = requests.subspan(own.size());
        }
    }

private:
    Job& job_;
    Buffer window_;
    Box window_box_;
    /// From pixel -1 on. Rows of tiles use the two in turn.
    std::array<std::vector<std::byte>, 2> last_rows_;
    /// From the top of the row of tiles on.
    std::vector<std::byte> last_column_;
};

}  // namespace fccd::warp
