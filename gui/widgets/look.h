#pragma once

#include <QColor>
#include <QString>
#include <cstdint>
#include <string_view>

#include "daemon/station/station.h"

class QLabel;

/// Colours and wording that all panels share.
namespace fccd::gui {

enum class Theme : std::uint8_t { system, light, dark };

void apply_theme(Theme theme);

/// Tells curves and shapes apart, on light and on dark.
[[nodiscard]] QColor series_colour(std::size_t index);
/// A background for white text.
[[nodiscard]] QColor alarm_colour(Alarm alarm);

[[nodiscard]] inline QString qt(std::string_view text) {
    return QString::fromUtf8(text);
}

/// Whole numbers in full, others to five figures, and NaN as "unknown".
[[nodiscard]] QString number_text(double value);
/// As in "45 s", "12 min" or "3.5 h".
[[nodiscard]] QString duration_text(double seconds);
/// For a tooltip, which would otherwise take a file's name for markup.
[[nodiscard]] QString tooltip_text(const QString& text);

/// A label that never reads its text as markup, and whose length does not move the layout.
[[nodiscard]] QLabel* plain_label(const QString& name, bool wrapping = false);
/// Sets the text, on the alarm's colour if there is one.
void show_text(QLabel& label, const QString& text, Alarm alarm = Alarm::none);

}  // namespace fccd::gui
