#pragma once

#include <map>

#include "processing/warp/block.h"
#include "processing/warp/mapping.h"

namespace fccd::warp {

/// A mapping as patches that are quick to evaluate and stay within 0.1 px of it. They are cut from a grid
/// that starts at the output's origin, so they do not depend on tiles, ranks or order. Not thread-safe.
class Mesh {
public:
    /// What it keeps for later planes and neighbouring tiles.
    static constexpr std::size_t cache_bytes = std::size_t{4} << 20U;

    Mesh(std::unique_ptr<Mapping> mapping, std::span<const ControlPoint> points);

    /// They cover each of the pixels once, and may reach beyond.
    [[nodiscard]] std::vector<Patch> patches_over(const Box& pixels);

private:
    /// The mapping at a square's corners, at the middles of its edges and at its centre, row by row.
    using Nodes = std::array<Position, 9>;

    const std::vector<Patch>& cell_at(std::int32_t left, std::int32_t top);
    void refine(const Box& square, const Nodes& nodes, std::vector<Patch>& patches);
    [[nodiscard]] bool fits_near_points(const Box& square, const Nodes& nodes) const;

    std::unique_ptr<Mapping> mapping_;
    std::vector<Position> points_;
    std::map<std::pair<std::int32_t, std::int32_t>, std::vector<Patch>> cells_;
    std::size_t held_bytes_ = 0;
};

}  // namespace fccd::warp
