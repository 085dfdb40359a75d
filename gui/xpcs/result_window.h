#pragma once

#include "gui/window.h"

namespace fccd::gui {

/// An XPCS result file on one page. Throws InputError if it cannot be read.
[[nodiscard]] Window* make_xpcs_window(const std::filesystem::path& path);

}  // namespace fccd::gui
