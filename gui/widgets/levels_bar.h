#pragma once

#include <QWidget>
#include <array>
#include <functional>
#include <optional>

#include "gui/widgets/colour_scale.h"

namespace fccd::gui {

/// A colour bar beside the image's histogram, across which the two limits can be dragged.
class LevelsBar : public QWidget {
public:
    LevelsBar();

    void show_levels(const Image& image, const ColourScale& scale);
    /// The height at which `value` is drawn.
    [[nodiscard]] double height_of(double value) const;

    std::function<void(Limits)> on_drag = [](Limits) {};

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] double value_at(double y) const;
    [[nodiscard]] std::vector<double> ticks() const;

    ColourScale scale_;
    /// Gives the bar's range. It stands still during a drag.
    ColourScale axis_;
    std::array<std::uint32_t, 96> counts_{};
    /// The limit that is being dragged.
    float Limits::* held_ = nullptr;
};

}  // namespace fccd::gui
