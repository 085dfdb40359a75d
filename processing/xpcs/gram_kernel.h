#pragma once

#include <cstddef>

namespace fccd::xpcs::gram {

/// A panel holds this many times of each pixel, pixel after pixel.
inline constexpr std::size_t panel_times = 32;
/// So many pixels of two panels stay near the core.
inline constexpr std::size_t most_pixels = 256;

struct Panel {
    const float* values;
    /// A factor for each time.
    const float* scale;
};

/// Adds to a square of `panel_times` the scaled products of each time of `rows` with each of `columns`,
/// summed over `pixels`. Compiled for each SIMD target.
void add_products(Panel rows, Panel columns, std::size_t pixels, float* square);

}  // namespace fccd::xpcs::gram
