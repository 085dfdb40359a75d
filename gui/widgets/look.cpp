#include "gui/widgets/look.h"

#include <QApplication>
#include <QLabel>
#include <QStyle>
#include <array>
#include <cmath>

namespace fccd::gui {

void apply_theme(Theme theme) {
    if (theme == Theme::system) {
        QApplication::setPalette(QPalette{});
        return;
    }
    const bool dark = theme == Theme::dark;
    QPalette palette{dark ? QColor{72, 74, 79} : QColor{236, 236, 236},
                     dark ? QColor{56, 58, 62} : QColor{242, 242, 242}};
    palette.setColor(QPalette::Base, dark ? QColor{26, 27, 30} : QColor{Qt::white});
    palette.setColor(QPalette::Highlight, QColor{42, 118, 198});
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::PlaceholderText, Qt::gray);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(role, dark ? QColor{228, 228, 228} : QColor{20, 20, 20});
        palette.setColor(QPalette::Disabled, role, QColor{135, 135, 135});
    }
    QApplication::setPalette(palette);
}

QColor series_colour(std::size_t index) {
    constexpr std::array<QRgb, 10> colours{0x2A7FD4, 0xF08A18, 0x2CA85A, 0xE0453A, 0x9467D0,
                                           0x17B5C8, 0xB8A818, 0xE070B8, 0xA06A50, 0x888888};
    return colours.at(index % colours.size());
}

QColor alarm_colour(Alarm alarm) {
    return std::array<QRgb, 4>{0x23793D, 0xA85F00, 0xC81E1E, 0x70508F}.at(static_cast<std::size_t>(alarm));
}

QString number_text(double value) {
    if (std::isnan(value)) {
        return "unknown";
    }
    const bool in_full = std::abs(value) < 1e12 && (value == std::round(value) || std::abs(value) >= 1e4);
    return in_full ? QString::number(value, 'f', 0) : QString::number(value, 'g', 5);
}

QString duration_text(double seconds) {
    if (seconds < 100) {
        return QString{"%1 s"}.arg(seconds, 0, 'f', 0);
    }
    if (seconds < 3 * 3600) {
        return QString{"%1 min"}.arg(seconds / 60, 0, 'f', 0);
    }
    return seconds < 72 * 3600 ? QString{"%1 h"}.arg(seconds / 3600, 0, 'f', 1)
                               : QString{"%1 days"}.arg(seconds / 86400, 0, 'f', 0);
}

QString tooltip_text(const QString& text) {
    return text.isEmpty() ? text : "<p>" + text.toHtmlEscaped().replace('\n', "<br>") + "</p>";
}

QLabel* plain_label(const QString& name, bool wrapping) {
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setBackgroundRole(QPalette::Window);
    label->setForegroundRole(QPalette::WindowText);
    label->setWordWrap(wrapping);
    QSizePolicy policy = label->sizePolicy();
    policy.setHorizontalPolicy(QSizePolicy::Ignored);
    label->setSizePolicy(policy);
    return label;
}

void show_text(QLabel& label, const QString& text, Alarm alarm) {
    label.setText(text);
    const int level = static_cast<int>(alarm);
    if (label.property("alarm").toInt() == level) {
        return;
    }
    label.setProperty("alarm", level);
    QPalette palette;
    if (alarm != Alarm::none) {
        palette.setColor(QPalette::Window, alarm_colour(alarm));
        palette.setColor(QPalette::WindowText, Qt::white);
    }
    label.setPalette(palette);
    label.setAutoFillBackground(alarm != Alarm::none);
}

}  // namespace fccd::gui
