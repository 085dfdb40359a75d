#pragma once

#include <QWidget>
#include <functional>

#include "gui/widgets/curve.h"

namespace fccd::gui {

/// Curves on two axes. Dragging zooms, a double click shows all again, and the context menu exports.
class Plot : public QWidget {
public:
    Plot(const QString& name, Axis x, Axis y);

    void set_axes(Axis x, Axis y);
    void set_curves(std::vector<Curve> curves);
    [[nodiscard]] const std::vector<Curve>& curves() const;
    /// Shown while there is no curve.
    void set_placeholder(const QString& text);

    /// A vertical line. With `on_marker_drag` set, the user can move it.
    void set_marker(std::optional<double> x, const QString& label);
    std::function<void(double)> on_marker_drag;

    /// Where a point of the data is in the widget.
    [[nodiscard]] QPointF position_of(double x, double y) const;
    void export_curves();

private:
    class Chart;

    Chart* chart_;
};

}  // namespace fccd::gui
