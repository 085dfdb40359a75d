#pragma once

#include <QProcess>
#include <QWidget>
#include <functional>

#include "processing/core/settings.h"

class QFormLayout;
class QLineEdit;
class QPlainTextEdit;

namespace fccd::gui {

/// Boxes for some of a command's settings, made from their rows, and a way to run it in a process of its own.
class CommandForm : public QWidget {
public:
    explicit CommandForm(const std::string& command);
    /// Asks a command that still runs to stop, and waits for it.
    ~CommandForm() override;
    CommandForm(const CommandForm&) = delete;
    CommandForm& operator=(const CommandForm&) = delete;

    /// For a row that is not one of the command's settings.
    QLineEdit* add_box(const QString& label, const Parameter& row);
    QLineEdit* add_setting(const QString& label, std::string_view name);
    void add_row(QWidget* widget);

    /// Throws InputError for a value that is not allowed.
    [[nodiscard]] Settings settings() const;
    /// With the settings in the boxes, and then `more`. Its output is shown below them.
    void run(const QStringList& more);

    std::function<void()> on_change = [] {};
    /// Gets whether the command has made its output.
    std::function<void(bool)> on_end = [](bool) {};

private:
    /// Those that are not left at their defaults.
    [[nodiscard]] std::vector<std::pair<const Parameter*, QString>> typed() const;

    Settings defaults_;
    QFormLayout* form_;
    QPlainTextEdit* output_;
    std::vector<std::pair<const Parameter*, QLineEdit*>> boxes_;
    QProcess process_;
};

}  // namespace fccd::gui
