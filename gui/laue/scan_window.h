#pragma once

#include "gui/window.h"

namespace fccd::gui {

/// The maps of a Laue scan, which fill in while it runs, beside the pattern of the point that was clicked.
/// Throws InputError if the file cannot be read.
[[nodiscard]] Window* make_laue_window(const std::filesystem::path& path);

}  // namespace fccd::gui
