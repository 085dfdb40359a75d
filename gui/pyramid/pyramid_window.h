#pragma once

#include "gui/window.h"

namespace fccd::gui {

/// A TIFF or OME-Zarr image of any size, with a mosaic's tiles and weak seams marked, or a stack's slices and
/// a 3D view. Throws InputError if it cannot be opened.
[[nodiscard]] Window* make_pyramid_window(const std::filesystem::path& path);

}  // namespace fccd::gui
