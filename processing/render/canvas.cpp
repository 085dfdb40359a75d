#include "processing/render/canvas.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fccd::render {
namespace {

constexpr std::size_t side = TileArea::side;
constexpr std::size_t pixels = TileArea::pixels;
constexpr float nothing = -std::numeric_limits<float>::infinity();

void put_behind(const float* back, float* __restrict front) {
    for (std::size_t plane = 0; plane < 4; ++plane) {
        for (std::size_t i = 0; i < pixels; ++i) {
            front[plane * pixels + i] += (1 - front[3 * pixels + i]) * back[plane * pixels + i];
        }
    }
}

/// Calls `take` with the place in the picture, and the first plane's value, of each pixel of a canvas.
template <typename Take>
void for_each_pixel(const Canvas& canvas, const Camera& camera, Take take) {
    const TileArea& area = canvas.area;
    for (std::size_t y = area.top * side; y < std::min(area.bottom * side, camera.rows); ++y) {
        for (std::size_t x = area.left * side; x < std::min(area.right * side, camera.columns); ++x) {
            take(y * camera.columns + x,
                 &canvas.values[canvas.offset_of(x / side, y / side) + y % side * side + x % side]);
        }
    }
}

}  // namespace

TileArea TileArea::under(const Box3& box, const Camera& camera) {
    std::array<double, 2> least{HUGE_VAL, HUGE_VAL};
    std::array<double, 2> most{-HUGE_VAL, -HUGE_VAL};
    for (unsigned corner = 0; corner < 8; ++corner) {
        Triple place{};
        for (unsigned axis = 0; axis < 3; ++axis) {
            // A little wide, for the rounding of a ray's places.
            place[axis] = (corner >> axis & 1U) != 0 ? static_cast<double>(box.high[axis]) + 0.1
                                                     : static_cast<double>(box.low[axis]) - 0.6;
        }
        const auto pixel = camera.pixel_of(place);
        least = {std::min(least[0], pixel[0]), std::min(least[1], pixel[1])};
        most = {std::max(most[0], pixel[0]), std::max(most[1], pixel[1])};
    }
    const auto tile = [](double pixel, std::size_t size) {
        return static_cast<std::size_t>(std::clamp(pixel, 0.0, static_cast<double>(size + side - 1))) / side;
    };
    return {tile(least[0], camera.columns), tile(least[1], camera.rows), tile(most[0] + side, camera.columns),
            tile(most[1] + side, camera.rows)};
}

TileArea TileArea::within(const TileArea& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
}

Canvas Canvas::clear(const TileArea& area, bool maximum) {
    Canvas canvas{area.empty() ? TileArea{} : area, maximum, {}};
    canvas.values.assign(canvas.offset_of(canvas.area.left, canvas.area.bottom), maximum ? nothing : 0);
    return canvas;
}

Canvas Canvas::merge(std::span<const Canvas* const> parts) {
    TileArea all{SIZE_MAX, SIZE_MAX, 0, 0};
    for (const Canvas* part : parts) {
        if (const TileArea& own = part->area; !own.empty()) {
            all = {std::min(all.left, own.left), std::min(all.top, own.top), std::max(all.right, own.right),
                   std::max(all.bottom, own.bottom)};
        }
    }
    Canvas merged = clear(all, parts.front()->maximum);
    for (const Canvas* part : parts) {
        for (std::size_t row = part->area.top; row < part->area.bottom; ++row) {
            for (std::size_t column = part->area.left; column < part->area.right; ++column) {
                const float* back = &part->values[part->offset_of(column, row)];
                float* front = &merged.values[merged.offset_of(column, row)];
                if (merged.maximum) {
                    std::transform(back, back + pixels, front, front,
                                   [](float a, float b) { return std::max(a, b); });
                } else {
                    put_behind(back, front);
                }
            }
        }
    }
    return merged;
}

Image Canvas::plane(std::size_t plane, const Camera& camera) const {
    Image image{camera.columns, camera.rows,
                std::vector<float>(camera.columns * camera.rows, maximum ? NAN : 0)};
    for_each_pixel(*this, camera, [&](std::size_t pixel, const float* value) {
        image.values[pixel] = value[plane * pixels] == nothing ? NAN : value[plane * pixels];
    });
    return image;
}

std::vector<Colour> Canvas::colours(const Camera& camera, ColourMap map, Limits window) const {
    const auto level = [](float share) {
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative
        return static_cast<std::uint8_t>(std::min(std::max(0.0F, share), 1.0F) * 255 + 0.5F);
    };
    std::array<Colour, 256> table{};
    for (std::size_t i = 0; i < table.size(); ++i) {
        table[i] = colour_at(map, static_cast<float>(i) / 255);
    }
    std::vector<Colour> picture(camera.columns * camera.rows);
    for_each_pixel(*this, camera, [&](std::size_t pixel, const float* value) {
        if (!maximum) {
            picture[pixel] = {level(value[0]), level(value[pixels]), level(value[2 * pixels])};
        } else if (*value != nothing) {
            picture[pixel] = table[level((*value - window.low) / (window.high - window.low))];
        }
    });
    return picture;
}

}  // namespace fccd::render
