#pragma once

#include "gui/panels/panels.h"

class QToolBar;

/// The parts of the window that cannot be closed.
namespace fccd::gui {

/// The four commands, the state, the progress and the file. The commands are the tool bar's named actions.
[[nodiscard]] QToolBar* make_run_bar(Monitor& monitor);
/// The frame slider and playback of a file. Its keys are its actions.
[[nodiscard]] QWidget* make_playback_bar(Monitor& monitor);
/// Stays hidden until frames are lost or something fails, and then until the operator has acknowledged that.
[[nodiscard]] QWidget* make_banner(Monitor& monitor);

}  // namespace fccd::gui
