#include "gui/widgets/shape.h"

#include <QPainter>
#include <QPainterPath>
#include <QPainterPathStroker>
#include <cmath>

namespace fccd::gui {
namespace {

constexpr double reach = 7;

QPainterPath outline_of(const Shape& shape, const QTransform& transform) {
    const QPointF from = transform.map(shape.from);
    const QPointF to = transform.map(shape.to);
    QPainterPath path;
    if (shape.kind == Shape::Kind::rectangle) {
        path.addRect(QRectF{from, to}.normalized());
    } else if (shape.kind == Shape::Kind::line) {
        path.addPolygon(QPolygonF{{from, to}});
    } else if (shape.kind == Shape::Kind::cross) {
        for (const QPointF arm : {QPointF{2 * reach, 0}, QPointF{0, 2 * reach}}) {
            path.addPolygon(QPolygonF{{from - arm, from + arm}});
        }
    } else {
        const double radius = QLineF{from, to}.length();
        path.addEllipse(from, radius, radius);
    }
    return path;
}

}  // namespace

double Shape::radius() const {
    return QLineF{from, to}.length();
}

void Shape::paint(QPainter& painter, const QTransform& transform) const {
    const QPainterPath outline = outline_of(*this, transform);
    const QColor shadow{0, 0, 0, 170};
    painter.strokePath(outline, QPen{shadow, 4});
    painter.strokePath(outline, QPen{colour, 2});
    painter.setPen(shadow);
    painter.setBrush(colour);
    if (kind != Kind::cross && kind != Kind::ring) {
        for (const QPointF end : {from, to}) {
            painter.drawRect(QRectF{transform.map(end) - QPointF{3, 3}, QSizeF{6, 6}});
        }
    }
    if (!label.isEmpty()) {
        QRectF tag = painter.fontMetrics().boundingRect(label).toRectF().adjusted(-4, 0, 4, 0);
        tag.moveBottomLeft(transform.map(kind == Kind::ring ? to : from) + QPointF{5, -5});
        painter.fillRect(tag, shadow);
        painter.setPen(Qt::white);
        painter.drawText(tag, Qt::AlignCenter, label);
    }
}

Shape::Part Shape::part_at(QPointF position, const QTransform& transform) const {
    const auto near = [&](QPointF place) { return QLineF{transform.map(place), position}.length() <= reach; };
    if (kind == Kind::cross && near(from)) {
        return Part::whole;
    }
    if (kind != Kind::cross && kind != Kind::ring && (near(to) || near(from))) {
        if (near(to)) {
            return Part::to;
        }
        return kind == Kind::circle ? Part::whole : Part::from;
    }
    QPainterPathStroker stroker;
    stroker.setWidth(2 * reach);
    if (!stroker.createStroke(outline_of(*this, transform)).contains(position)) {
        return Part::none;
    }
    return kind == Kind::ring ? Part::to : Part::whole;
}

void Shape::drag(const Shape& before, Part part, QPointF grip, QPointF place) {
    const auto snapped = [this](QPointF point) {
        if (kind == Kind::line) {
            return QPointF{std::floor(point.x()) + 0.5, std::floor(point.y()) + 0.5};
        }
        return kind == Kind::rectangle ? QPointF{point.toPoint()} : point;
    };
    const QPointF shift = part == Part::whole ? place - grip : QPointF{};
    from = snapped(part == Part::from ? place : before.from + shift);
    to = snapped(part == Part::to ? place : before.to + shift);
}

}  // namespace fccd::gui
