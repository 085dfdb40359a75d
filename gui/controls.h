#pragma once

#include <QString>

#include "gui/monitor.h"

class QAction;
class QFormLayout;
class QLabel;
class QWidget;

/// Widgets made from a channel's row. Each has the channel's name as its object name, follows what other
/// clients write, and says in its tooltip why it cannot be used.
namespace fccd::gui {

/// The row's help, range and unit.
[[nodiscard]] QString describe(const Parameter& row);

/// A list or a text box for a setting, followed by its unit.
[[nodiscard]] QWidget* make_field(Monitor& monitor, std::string_view name);
void add_fields(QFormLayout& form, Monitor& monitor,
                std::initializer_list<std::pair<QString, std::string_view>> labels_and_names);
/// A form whose rows sit close together.
[[nodiscard]] QFormLayout* make_form(QWidget* parent = nullptr);
[[nodiscard]] QLabel* make_heading(const QString& text);

/// Shows a channel's value, unit and alarm.
[[nodiscard]] QLabel* make_read_out(Monitor& monitor, std::string_view name);

struct CommandOptions {
    bool on = true;
    /// If not empty, the user must first say yes to this.
    QString question{};
    /// In place of the plain write.
    std::function<void()> perform{};
};

[[nodiscard]] QAction* make_command(Monitor& monitor, std::string_view name, const QString& text,
                                    QWidget* owner, CommandOptions options = {});
[[nodiscard]] QWidget* make_button(Monitor& monitor, std::string_view name, const QString& text,
                                   CommandOptions options = {});

}  // namespace fccd::gui
