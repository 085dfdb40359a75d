#pragma once

#include "processing/io/raster.h"

namespace fccd {

/// Fills an 8-bit `raster` from its rows as PNG stores them, each after the number of its filter. False if
/// there is no such filter.
[[nodiscard]] bool undo_png_filters(std::span<const std::byte> filtered, Raster& raster);

}  // namespace fccd
