#pragma once

#include <cstdint>

#include "processing/mosaic/pixels.h"

namespace fccd::mosaic {

enum class Blend : std::uint8_t {
    /// Weighted by the product of the distances to the tile's nearest upright and level edges.
    feather,
    mean,
    max,
    /// From the tile with the greatest feather weight.
    nearest,
};

/// The pixels of the mosaic that a tile covers, if its first pixel is at `position`.
[[nodiscard]] Box footprint(const Box& tile, Vector position);

/// Makes one box of a mosaic from the tiles that touch it. What none covers is 0.
class Canvas {
public:
    explicit Canvas(Blend blend) : blend_{blend} {}

    void start(const Box& box);
    /// A tile at a whole position keeps its values. Any other is interpolated bilinearly.
    void add(const TileView& tile, Vector position);
    [[nodiscard]] std::vector<float>& values() { return image_.values; }

private:
    Blend blend_;
    Patch image_;
    Patch weights_;
};

}  // namespace fccd::mosaic
