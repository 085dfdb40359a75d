#pragma once

#include "gui/window.h"

namespace fccd::gui {

/// Shows the window that fits the station or the file. It deletes itself when closed. Throws InputError if
/// the file cannot be shown.
Window* open_window(const ViewerOptions& options);

}  // namespace fccd::gui
