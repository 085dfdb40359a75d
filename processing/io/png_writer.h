#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "processing/core/colour_map.h"
#include "processing/io/output_file.h"

namespace fccd {

/// Draws `image` in grey, black to white between its 0.5th and 99.5th percentiles, with NaN in red.
void write_png(const OutputFile& output, std::span<const float> image, std::size_t columns);
void write_png(const OutputFile& output, std::span<const Colour> colours, std::size_t columns);
/// The bytes of a file.
[[nodiscard]] std::vector<std::byte> encode_png(std::span<const Colour> colours, std::size_t columns);

}  // namespace fccd
