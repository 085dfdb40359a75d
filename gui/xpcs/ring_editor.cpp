#include "gui/xpcs/ring_editor.h"

#include <QPainter>
#include <cmath>

#include "gui/widgets/look.h"
#include "processing/core/error.h"
#include "processing/xpcs/mask_shapes.h"

namespace fccd::gui {
namespace {

/// A qmap has pixel centres at whole numbers, and the view has their corners there.
constexpr QPointF half_pixel{0.5, 0.5};

QColor mask_colour() {
    return series_colour(3);
}

QString text_of(const Shape& shape) {
    if (shape.kind == Shape::Kind::circle) {
        const QPointF centre = shape.from - half_pixel;
        return QString{"circle %1 %2 %3"}
            .arg(centre.x(), 0, 'f', 1)
            .arg(centre.y(), 0, 'f', 1)
            .arg(shape.radius(), 0, 'f', 1);
    }
    const QRect box = QRectF{shape.from, shape.to}.normalized().toRect();
    return QString{"rect %1 %2 %3 %4"}.arg(box.left()).arg(box.top()).arg(box.right()).arg(box.bottom());
}

Shape shape_of(const xpcs::MaskShape& mask) {
    const QPointF first{mask.numbers[0], mask.numbers[1]};
    if (mask.kind == xpcs::MaskShape::Kind::circle) {
        return {Shape::Kind::circle, first + half_pixel, first + half_pixel + QPointF{mask.numbers[2], 0},
                mask_colour()};
    }
    const QRectF box = QRectF{first, QPointF{mask.numbers[2], mask.numbers[3]}}.normalized();
    return {Shape::Kind::rectangle, box.topLeft(), box.bottomRight() + 2 * half_pixel, mask_colour()};
}

}  // namespace

RingEditor::RingEditor(Monitor& monitor, ImageView& view, QObject* parent)
    : QObject{parent},
      monitor_{monitor},
      view_{view},
      beam_{view.add_shape({.kind = Shape::Kind::cross, .colour = Qt::white})},
      inner_{view.add_shape({.kind = Shape::Kind::ring, .colour = series_colour(1)})},
      outer_{view.add_shape({.kind = Shape::Kind::ring, .colour = series_colour(1)})} {
    beam_->on_move = [this](bool done) {
        if (const QPointF centre = beam_->from - half_pixel; done) {
            monitor_.write("Xpcs1:BeamX", QString::number(centre.x(), 'f', 1));
            monitor_.write("Xpcs1:BeamY", QString::number(centre.y(), 'f', 1));
        }
    };
    for (const auto& [ring, channel] :
         {std::pair{inner_.get(), "Xpcs1:QMin"}, {outer_.get(), "Xpcs1:QMax"}}) {
        ring->on_move = [this, ring, channel](bool done) {
            if (const QPointF rim = ring->to - half_pixel; done) {
                monitor_.write(channel, QString::number(scattering().q_at(rim.x(), rim.y()), 'g', 4));
            }
        };
    }
    view.add_overlay(
        [this](QPainter& painter, const QTransform& transform) { paint_bins(painter, transform); });
    // A refusal comes as a message, and then the shapes go back to what the daemon has.
    monitor.watch({"Xpcs1:Beam", "Xpcs1:QM", "Xpcs1:Distance", "Xpcs1:Energy", "Xpcs1:PixelSize",
                   "Xpcs1:TwoTheta", "Xpcs1:Qmap", "Xpcs1:Mask", "Xpcs1:Labels", "cam1:StatusMessage"},
                  this, [this] { set_shown(shown_); });
}

void RingEditor::set_shown(bool shown) {
    shown_ = shown;
    labels_ = shown ? monitor_.station().array("Xpcs1:Labels") : std::make_shared<const Image>();
    edges_ = {};
    place_handles();
    place_masks();
    view_.update();
}

xpcs::Scattering RingEditor::scattering() const {
    return {monitor_.number("Xpcs1:BeamX"),
            monitor_.number("Xpcs1:BeamY"),
            monitor_.number("Xpcs1:PixelSize") * 1e-6,
            monitor_.number("Xpcs1:Distance"),
            monitor_.number("Xpcs1:Energy"),
            monitor_.number("Xpcs1:TwoTheta")};
}

void RingEditor::place_handles() {
    const xpcs::Scattering where = scattering();
    beam_->visible = shown_ && monitor_.text("Xpcs1:QmapPath").isEmpty();
    beam_->from = QPointF{where.beam_x, where.beam_y} + half_pixel;
    // On a turned arm the rings are no circles.
    inner_->visible = outer_->visible =
        beam_->visible && where.distance_m > 0 && where.energy_kev > 0 && where.arm_degrees == 0;
    if (inner_->visible) {
        place_ring(*inner_, "Xpcs1:QMin", 40, "q min");
        place_ring(*outer_, "Xpcs1:QMax", 0.45 * monitor_.number("cam1:SizeX"), "q max");
    }
}

void RingEditor::place_ring(Shape& ring, const char* channel, double radius_if_unset,
                            const QString& name) const {
    const xpcs::Scattering where = scattering();
    const double q = monitor_.number(channel);
    double radius = 0;
    for (int power = 22; power > -8; --power) {
        const double further = radius + std::ldexp(1, power);
        radius = where.q_at(where.beam_x + further, where.beam_y) <= q ? further : radius;
    }
    ring.from = beam_->from;
    ring.to = ring.from + QPointF{0.6, -0.8} * (q > 0 ? radius : radius_if_unset);
    ring.label = q > 0 ? name : name + ": drag to set";
}

void RingEditor::place_masks() {
    masks_.clear();
    try {
        for (const xpcs::MaskShape& mask :
             xpcs::parse_mask(shown_ ? monitor_.text("Xpcs1:Mask").toStdString() : "")) {
            masks_.push_back(view_.add_shape(shape_of(mask)));
            masks_.back()->on_move = [this](bool done) { done ? write_mask() : void(); };
        }
    } catch (const InputError&) {
        masks_.clear();  // Xpcs1:QmapMessage_RBV names the fault
    }
}

void RingEditor::write_mask() {
    QStringList texts;
    for (const auto& shape : masks_) {
        texts << text_of(*shape);
    }
    monitor_.write("Xpcs1:Mask", texts.join("; "));
}

void RingEditor::draw_mask(Shape::Kind kind) {
    view_.draw_next({.kind = kind, .colour = mask_colour()}, [this](std::shared_ptr<Shape> shape) {
        masks_.push_back(std::move(shape));
        write_mask();
    });
}

void RingEditor::remove_last_mask() {
    if (!masks_.empty()) {
        masks_.pop_back();
        write_mask();
    }
}

void RingEditor::paint_bins(QPainter& painter, const QTransform& transform) {
    if (view_.image_size() != QSize{static_cast<int>(labels_->columns), static_cast<int>(labels_->rows)}) {
        return;
    }
    if (edges_.size() != view_.size() || edges_transform_ != transform) {
        edges_ = QImage{view_.size(), QImage::Format_ARGB32_Premultiplied};
        edges_.fill(Qt::transparent);
        edges_transform_ = transform;
        const QTransform to_image = transform.inverted();
        const auto label_at = [&](int x, int y) {
            const QPointF place = to_image.map(QPointF{x + 0.5, y + 0.5});
            return value_near(*labels_, {place.x(), place.y()});
        };
        for (int y = 0; y < edges_.height(); ++y) {
            for (int x = 0; x < edges_.width(); ++x) {
                const float label = label_at(x, y);
                const auto borders = [label](float other) {
                    return label > 0 && other > 0 && other != label;
                };
                if (label == 0) {
                    edges_.setPixel(x, y, qRgba(50, 50, 50, 170));
                } else if (borders(label_at(x + 1, y)) || borders(label_at(x, y + 1))) {
                    edges_.setPixel(x, y, qRgba(190, 190, 190, 190));
                }
            }
        }
    }
    painter.drawImage(0, 0, edges_);
}

}  // namespace fccd::gui
