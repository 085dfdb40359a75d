#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "processing/xpcs/qmap.h"

namespace fccd::xpcs {

/// An area to leave out, in pixels. It holds each pixel whose centre is inside it or on its edge.
struct MaskShape {
    enum class Kind : std::uint8_t { rectangle, circle };

    Kind kind = Kind::rectangle;
    /// The column and row of two opposite corners, or those of the centre and then the radius.
    std::array<double, 4> numbers{};
};

/// From text such as "rect 0 470 480 489; circle 479.5 479.5 30". Throws InputError, naming the faulty shape.
[[nodiscard]] std::vector<MaskShape> parse_mask(std::string_view text);

/// Sets `mask` to 0 within the shapes.
void mask_out(std::span<const MaskShape> shapes, Shape image, std::span<std::uint8_t> mask);

}  // namespace fccd::xpcs
