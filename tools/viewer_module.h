#pragma once

#include "gui/viewer.h"

namespace fccd {

/// Loads the viewer, and with it Qt. See `gui::ViewerModule`.
[[nodiscard]] std::unique_ptr<gui::Viewer> open_viewer(gui::ViewerOptions options);
[[nodiscard]] bool viewer_abandoned();

}  // namespace fccd
