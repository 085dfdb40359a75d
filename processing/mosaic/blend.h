#pragma once

#include <cstdint>
#include <string_view>

#include "processing/mosaic/pixels.h"

namespace fccd::mosaic {

enum class Blend : std::uint8_t {
    /// Weighted by the product of the distances to the tile's nearest edge along each axis.
    feather,
    mean,
    max,
    /// From the tile with the greatest feather weight.
    nearest,
};

/// As the setting "blend" has it.
[[nodiscard]] Blend blend_named(std::string_view name);

/// The pixels of the mosaic that a tile covers, if its first pixel is at `position`.
[[nodiscard]] Box footprint(const Box& tile, Vector position);

/// Makes one box of a mosaic from the tiles that touch it. What none covers is 0.
class Canvas {
public:
    explicit Canvas(Blend blend) : blend_{blend} {}

    void start(const Box& box);
    /// A tile at a whole position keeps its values. Any other is interpolated bilinearly. The plane of a
    /// volume is the one at `-position.z` among its tile's `planes`.
    void add(const TileView& tile, Vector position, Index planes = 1);
    [[nodiscard]] std::vector<float>& values() { return image_.values; }

private:
    Blend blend_;
    Patch image_;
    Patch weights_;
};

}  // namespace fccd::mosaic
