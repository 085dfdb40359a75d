#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace fccd::gui {

/// Asks for the settings of `fccd replay`, runs that, and hands the run file to `done`.
void show_replay_dialog(QWidget* parent, std::function<void(const QString&)> done);

}  // namespace fccd::gui
