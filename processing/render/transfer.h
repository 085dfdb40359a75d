#pragma once

#include <string_view>
#include <vector>

#include "processing/core/colour_map.h"

namespace fccd::render {

/// How values look. Between its points the colour and the opacity are linear, and beyond them constant.
struct Transfer {
    struct Point {
        float value;
        /// Red, green, blue and opacity, from 0 to 1.
        std::array<float, 4> look;
    };

    static constexpr std::size_t most_points = 32;

    /// Through the colours of `map` across `window`, from clear to `opacity` by the square.
    [[nodiscard]] static Transfer ramp(ColourMap map, Limits window, double opacity);
    /// As in "100:#000000:0,900:#ffc040:0.2". Throws InputError.
    [[nodiscard]] static Transfer parse(std::string_view text);

    /// By rising value.
    std::vector<Point> points;
};

/// What a ray makes of its samples.
struct Shading {
    /// The greatest sample, in place of light through the transfer function.
    bool maximum = false;
    Transfer transfer{};
    /// The length of which the transfer function gives the opacity.
    double opacity_length = 1;
};

}  // namespace fccd::render
