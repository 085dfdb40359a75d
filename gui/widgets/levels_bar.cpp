#include "gui/widgets/levels_bar.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

// The bar reaches this far beyond the limits, as shares of their distance, so that they can be dragged
// outwards.
constexpr double lowest = -0.15;
constexpr double highest = 1.35;
constexpr double margin = 8;
constexpr double histogram_width = 30;
constexpr double strip_width = 12;

QColor colour_of(const Colour& colour) {
    return {colour[0], colour[1], colour[2]};
}

}  // namespace

LevelsBar::LevelsBar() {
    setObjectName("levels");
    setFixedWidth(static_cast<int>(histogram_width + strip_width) +
                  fontMetrics().horizontalAdvance("-0.0005") + 6);
    setCursor(Qt::SizeVerCursor);
    setToolTip("The histogram and the colours. Drag either limit.");
}

void LevelsBar::show_levels(const Image& image, const ColourScale& scale) {
    scale_ = scale;
    if (held_ == nullptr) {
        axis_ = scale;
        counts_ = {};
        const std::size_t step = image.values.size() / 16384 | 1U;
        for (std::size_t i = 0; i < image.values.size(); i += step) {
            const double share = (scale.position_of(image.values[i]) - lowest) / (highest - lowest);
            if (share >= 0 && share < 1) {
                ++counts_.at(static_cast<std::size_t>(share * static_cast<double>(counts_.size())));
            }
        }
    }
    update();
}

double LevelsBar::height_of(double value) const {
    return margin + (height() - 2 * margin) * (highest - axis_.position_of(value)) / (highest - lowest);
}

double LevelsBar::value_at(double y) const {
    return axis_.value_at(highest - (y - margin) / (height() - 2 * margin) * (highest - lowest));
}

std::vector<double> LevelsBar::ticks() const {
    const double bottom = axis_.value_at(lowest);
    const double top = axis_.value_at(highest);
    const double room = 2.0 * fontMetrics().height();
    std::vector<double> values;
    const auto offer = [&](double value) {
        if (value >= bottom && value <= top &&
            (values.empty() || height_of(values.back()) - height_of(value) >= room)) {
            values.push_back(value + 0.0);  // never minus zero
        }
    };
    if (axis_.logarithmic && top / bottom > 8) {
        const bool fine = height_of(bottom) - height_of(2 * bottom) >= room;
        for (auto decade = static_cast<int>(std::floor(std::log10(bottom))); decade <= std::log10(top);
             ++decade) {
            for (const double factor : {1, 2, 5}) {
                offer(fine || factor == 1 ? factor * std::pow(10, decade) : NAN);
            }
        }
        return values;
    }
    const double interval = round_interval(top - bottom, height() / (1.5 * room));
    for (int i = 0; i < 100; ++i) {
        offer((std::ceil(bottom / interval) + i) * interval);
    }
    return values;
}

void LevelsBar::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter{this};
    const double length = height() - 2 * margin;
    const double fullest = std::log1p(std::max(std::ranges::max(counts_), 1U));
    const double bin_height = length / static_cast<double>(counts_.size());
    for (double y = margin + length; const std::uint32_t count : counts_) {
        const double bar = histogram_width * std::log1p(count) / fullest;
        y -= bin_height;
        painter.fillRect(QRectF{histogram_width - bar, y, bar, bin_height}, Qt::gray);
    }
    for (int y = 0; y < length; ++y) {
        const auto position = static_cast<float>(scale_.position_of(value_at(margin + y)));
        painter.fillRect(QRectF{histogram_width, margin + y, strip_width, 1},
                         colour_of(scale_.colour_at(position)));
    }
    constexpr double edge = histogram_width + strip_width;
    for (const double tick : ticks()) {
        const double y = height_of(tick);
        painter.drawLine(QLineF{edge, y, edge + 3, y});
        painter.drawText(
            QRectF{edge + 5, y - 20, 100, 40}, Qt::AlignVCenter,
            std::abs(tick) >= 1e6 ? QString::number(tick, 'g', 3).replace("e+0", "e") : number_text(tick));
    }
    painter.setPen(QPen{palette().highlight(), 2});
    painter.setBrush(palette().highlight());
    for (const float limit : {scale_.span().low, scale_.span().high}) {
        const double y = height_of(limit);
        painter.drawLine(QLineF{1, y, edge, y});
        painter.drawPolygon(QPolygonF{{{1, y - 5}, {8, y}, {1, y + 5}}});
    }
}

void LevelsBar::mousePressEvent(QMouseEvent* event) {
    held_ = scale_.position_of(value_at(event->position().y())) > 0.5 ? &Limits::high : &Limits::low;
    mouseMoveEvent(event);
}

void LevelsBar::mouseMoveEvent(QMouseEvent* event) {
    if (held_ != nullptr) {
        Limits limits = scale_.span();
        limits.*held_ = static_cast<float>(value_at(event->position().y()));
        if (limits.low < limits.high) {
            on_drag(limits);
        }
    }
}

void LevelsBar::mouseReleaseEvent(QMouseEvent* /*event*/) {
    held_ = nullptr;
    on_drag(scale_.span());
}

}  // namespace fccd::gui
