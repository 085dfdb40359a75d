#pragma once

#include <QColor>
#include <QPointF>
#include <QString>
#include <cstdint>
#include <functional>

class QPainter;
class QTransform;

namespace fccd::gui {

/// Something drawn on an image, in its pixels, that the user can take hold of.
struct Shape {
    /// A rectangle has two opposite corners, and a circle its centre and a point of its rim. A ring is a
    /// circle whose centre stays put, and a cross has only the first point.
    enum class Kind : std::uint8_t { rectangle, line, circle, ring, cross };
    enum class Part : std::uint8_t { none, from, to, whole };

    Kind kind = Kind::rectangle;
    QPointF from{};
    QPointF to{};
    QColor colour{};
    QString label{};
    bool visible = true;
    /// During a drag, and with true at its end.
    std::function<void(bool)> on_move = [](bool) {};

    [[nodiscard]] double radius() const;
    void paint(QPainter& painter, const QTransform& transform) const;
    /// What lies within a few screen pixels of `position`.
    [[nodiscard]] Part part_at(QPointF position, const QTransform& transform) const;
    /// Moves a part of the shape as it was `before`. Rectangles keep to the pixels' edges, and lines to their
    /// centres.
    void drag(const Shape& before, Part part, QPointF grip, QPointF place);
};

}  // namespace fccd::gui
