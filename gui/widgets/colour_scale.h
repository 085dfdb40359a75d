#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "processing/core/colour_map.h"
#include "processing/core/image.h"
#include "processing/core/measure.h"

namespace fccd::gui {

/// How values become colours.
struct ColourScale {
    ColourMap map = ColourMap::viridis;
    Limits limits{};
    bool logarithmic = false;
    /// For a mean or a map, whose blanks are no loss: these are grey, and zoomed out it is sampled, not
    /// pooled.
    bool derived = false;

    [[nodiscard]] Colour colour_at(float position) const;
    /// The limits in use. A log scale needs positive ones, and otherwise spans three decades.
    [[nodiscard]] Limits span() const;
    /// 0 at the lower limit and 1 at the upper, and beyond those outside them.
    [[nodiscard]] double position_of(double value) const;
    [[nodiscard]] double value_at(double position) const;

    bool operator==(const ColourScale&) const = default;
};

/// Screen pixels, as 0xFFRRGGBB row by row, and the part of an image that they cover.
struct Canvas {
    std::span<std::uint32_t> pixels;
    std::size_t columns;
    /// Where its top left corner lies on the image.
    Point corner;
    /// Image pixels to one of its own.
    double step;
};

/// A screen pixel that covers several of the image shows the brightest, and is unknown if one of them is. So
/// neither a photon nor a loss can hide at any zoom. The canvas must not reach beyond the image.
void paint_image(const Image& image, const ColourScale& scale, const Canvas& canvas);

/// A round interval that cuts `span` into at most `most` parts.
[[nodiscard]] double round_interval(double span, double most);

}  // namespace fccd::gui
