#pragma once

#include <tuple>

#include "processing/core/buffer.h"
#include "processing/core/image.h"
#include "processing/render/brick.h"
#include "processing/render/camera.h"
#include "processing/render/transfer.h"

namespace fccd::render {

/// Part of a picture, in square tiles of pixels, whose rays are cast together.
struct TileArea {
    static constexpr std::size_t side = 4;
    static constexpr std::size_t pixels = side * side;

    /// The tiles in which `box` can be seen.
    [[nodiscard]] static TileArea under(const Box3& box, const Camera& camera);

    [[nodiscard]] bool empty() const { return left >= right || top >= bottom; }
    [[nodiscard]] TileArea within(const TileArea& other) const;

    std::size_t left = 0;
    std::size_t top = 0;
    std::size_t right = 0;
    std::size_t bottom = 0;
};

/// What the rays of some tiles have gathered: their greatest samples, or else red, green and blue, each times
/// the opacity, and the opacity.
struct Canvas {
    [[nodiscard]] static Canvas clear(const TileArea& area, bool maximum);
    /// Each must be in front of the next.
    [[nodiscard]] static Canvas merge(std::span<const Canvas* const> parts);

    [[nodiscard]] std::size_t planes() const { return maximum ? 1 : 4; }
    /// Where a tile's planes start in `values`.
    [[nodiscard]] std::size_t offset_of(std::size_t column, std::size_t row) const {
        return ((row - area.top) * (area.right - area.left) + column - area.left) * planes() *
               TileArea::pixels;
    }
    /// One plane of the whole picture. Where no ray met the volume, a maximum is NaN and all else 0.
    [[nodiscard]] Image plane(std::size_t plane, const Camera& camera) const;
    /// The whole picture, on black. Maxima take their colours from `map` across `window`.
    [[nodiscard]] std::vector<Colour> colours(const Camera& camera, ColourMap map, Limits window) const;

    auto fields(this auto& self) { return std::tie(self.area, self.maximum, self.values); }

    TileArea area;
    bool maximum = false;
    std::vector<float> values;
};

}  // namespace fccd::render
