#include "gui/widgets/image_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

constexpr double greatest_zoom = 120;
/// From here on a pixel has room for its value.
constexpr double zoom_for_values = 44;

}  // namespace

ImageView::ImageView() {
    setObjectName("image");
    setMouseTracking(true);
    setFocusPolicy(Qt::ClickFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(120, 100);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void ImageView::set_image(std::shared_ptr<const Image> image) {
    const QSize size{static_cast<int>(image->columns), static_cast<int>(image->rows)};
    replace({std::move(image)}, {}, size);
}

void ImageView::set_overview(Patch overview, QSize full_size) {
    replace(std::move(overview), {}, full_size);
}

void ImageView::set_detail(Patch detail) {
    detail_ = {std::move(detail)};
    update();
}

void ImageView::set_picture(QImage picture) {
    const QSize size = picture.size();
    replace({}, std::move(picture), size);
}

void ImageView::replace(Patch whole, QImage picture, QSize size) {
    whole_.patch = std::move(whole);
    detail_ = {};
    picture_ = std::move(picture);
    whole_.stale = image_new_ = true;
    if (std::exchange(size_, size) != size) {
        fit();
    }
    update();
}

float ImageView::value_at(QPoint pixel) const {
    const auto value_in = [centre = QPointF{pixel} + QPointF{0.5, 0.5}](const Patch& patch) {
        const QPointF place = (centre - patch.corner) / patch.scale;
        return value_near(*patch.image, {place.x(), place.y()});
    };
    const float fine = value_in(detail_.patch);
    return std::isnan(fine) ? value_in(whole_.patch) : fine;
}

void ImageView::set_scale(const ColourScale& scale) {
    scale_ = scale;
    whole_.stale = detail_.stale = true;
    update();
}

void ImageView::set_placeholder(const QString& text) {
    placeholder_ = text;
    update();
}

double ImageView::fitting_zoom() const {
    const QSizeF size = image_size().expandedTo({1, 1});
    return std::min(width() / size.width(), height() / size.height());
}

void ImageView::fit() {
    move_to({}, fitting_zoom());
}

void ImageView::zoom(double factor, QPointF about) {
    const double wanted = std::max(std::min(zoom_ * factor, greatest_zoom), fitting_zoom());
    move_to(about - place_of(about) * wanted, wanted);
}

void ImageView::move_to(QPointF origin, double zoom) {
    // An image that is smaller than the widget is centred, and a larger one leaves no gap.
    const auto keep_in_sight = [](double start, double extent, double room) {
        return extent <= room ? (room - extent) / 2 : std::clamp(start, room - extent, 0.0);
    };
    zoom_ = std::max(zoom, fitting_zoom());
    fitted_ = zoom_ == fitting_zoom();
    origin_ = {keep_in_sight(origin.x(), image_size().width() * zoom_, width()),
               keep_in_sight(origin.y(), image_size().height() * zoom_, height())};
    whole_.stale = detail_.stale = true;
    update();
    on_move();
}

QTransform ImageView::transform() const {
    return {zoom_, 0, 0, zoom_, origin_.x(), origin_.y()};
}

std::shared_ptr<Shape> ImageView::add_shape(Shape shape) {
    std::erase_if(shapes_, [](const auto& each) { return each.expired(); });
    auto held = std::make_shared<Shape>(std::move(shape));
    shapes_.push_back(held);
    update();
    return held;
}

void ImageView::draw_next(Shape shape, std::function<void(std::shared_ptr<Shape>)> drawn) {
    to_draw_ = std::move(shape);
    drawn_ = std::move(drawn);
    setCursor(Qt::CrossCursor);
    setFocus();
    update();
}

std::optional<QPoint> ImageView::hovered() const {
    if (!cursor_) {
        return std::nullopt;
    }
    const QPointF place = place_of(*cursor_);
    const QPoint pixel{static_cast<int>(std::floor(place.x())), static_cast<int>(std::floor(place.y()))};
    return QRect{{}, image_size()}.contains(pixel) ? std::optional{pixel} : std::nullopt;
}

void ImageView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter{this};
    if (image_size().isEmpty()) {
        painter.fillRect(rect(), palette().base());
        painter.drawText(rect().adjusted(20, 0, -20, 0), Qt::AlignCenter | Qt::TextWordWrap, placeholder_);
        return;
    }
    paint_pixels(painter);
    if (zoom_ >= zoom_for_values && picture_.isNull()) {
        paint_values(painter);
    }
    for (const Overlay& overlay : overlays_) {
        painter.save();
        overlay(painter, transform());
        painter.restore();
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const auto& each : shapes_) {
        if (const auto shape = each.lock(); shape && shape->visible) {
            shape->paint(painter, transform());
        }
    }
    if (to_draw_ && !drag_) {
        const QRect strip{0, 0, width(), 2 * fontMetrics().height()};
        painter.fillRect(strip, QColor{0, 0, 0, 190});
        painter.setPen(Qt::white);
        painter.drawText(strip, Qt::AlignCenter, "Drag on the image to draw. Esc gives up.");
    }
    if (std::exchange(image_new_, false)) {
        on_drawn();
    }
}

void ImageView::paint_pixels(QPainter& painter) {
    const QRectF whole = transform().mapRect(QRectF{{}, image_size()});
    for (const QRect& margin : QRegion{rect()} - whole.toRect().adjusted(1, 1, -1, -1)) {
        painter.fillRect(margin, palette().window());
    }
    if (!picture_.isNull()) {
        painter.drawImage(whole, picture_);
        return;
    }
    paint_layer(painter, whole_);
    paint_layer(painter, detail_);
}

void ImageView::paint_layer(QPainter& painter, Layer& layer) {
    const auto& [image, corner, scale] = layer.patch;
    const QRectF area{corner,
                      QSizeF{static_cast<double>(image->columns), static_cast<double>(image->rows)} * scale};
    const QRectF seen = transform().mapRect(area & QRectF{{}, size_}) & QRectF{rect()};
    if (seen.isEmpty()) {
        return;
    }
    const double ratio = devicePixelRatioF();
    const QRect device = QRectF{seen.topLeft() * ratio, seen.size() * ratio}.toAlignedRect();
    if (layer.canvas.size() != device.size()) {
        layer.canvas = QImage{device.size(), QImage::Format_RGB32};
        layer.stale = true;
    }
    if (std::exchange(layer.stale, false)) {
        const QPointF first = (place_of(QPointF{device.topLeft()} / ratio) - corner) / scale;
        const auto columns = static_cast<std::size_t>(device.width());
        const std::span pixels{reinterpret_cast<std::uint32_t*>(layer.canvas.bits()),
                               columns * static_cast<std::size_t>(device.height())};
        paint_image(*image, scale_, {pixels, columns, {first.x(), first.y()}, 1 / (zoom_ * ratio * scale)});
    }
    layer.canvas.setDevicePixelRatio(ratio);
    painter.drawImage(QPointF{device.topLeft()} / ratio, layer.canvas);
}

void ImageView::paint_values(QPainter& painter) const {
    const QRect seen =
        transform().inverted().mapRect(QRectF{rect()}).toAlignedRect() & QRect{{}, image_size()};
    for (int row = seen.top(); row <= seen.bottom(); ++row) {
        for (int column = seen.left(); column <= seen.right(); ++column) {
            const float value = value_at({column, row});
            const Colour under = scale_.colour_at(static_cast<float>(scale_.position_of(value)));
            painter.setPen(qGray(under[0], under[1], under[2]) > 128 ? Qt::black : Qt::white);
            painter.drawText(transform().mapRect(QRectF(column, row, 1, 1)), Qt::AlignCenter,
                             std::isnan(value) ? "?" : number_text(value));
        }
    }
}

void ImageView::resizeEvent(QResizeEvent* /*event*/) {
    fitted_ ? fit() : move_to(origin_, zoom_);
}

void ImageView::wheelEvent(QWheelEvent* event) {
    zoom(std::pow(1.3, event->angleDelta().y() / 120.0), event->position());
    on_hover();
}

std::pair<std::shared_ptr<Shape>, Shape::Part> ImageView::shape_at(QPointF position) const {
    // The oldest first, so that the beam can be taken from under the mask of its stop.
    for (const auto& each : shapes_) {
        if (const auto shape = each.lock(); shape && shape->visible) {
            if (const Shape::Part part = shape->part_at(position, transform()); part != Shape::Part::none) {
                return {shape, part};
            }
        }
    }
    return {nullptr, Shape::Part::none};
}

void ImageView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::RightButton || image_size().isEmpty()) {
        return;
    }
    Drag drag{event->position(), origin_};
    if (to_draw_) {
        to_draw_->from = to_draw_->to = place_of(drag.start);
        drag.shape = add_shape(*to_draw_);
        drag.part = Shape::Part::to;
    } else {
        std::tie(drag.shape, drag.part) = shape_at(drag.start);
    }
    drag.before = drag.shape ? *drag.shape : Shape{};
    drag_ = std::move(drag);
}

void ImageView::mouseMoveEvent(QMouseEvent* event) {
    cursor_ = event->position();
    if (drag_ && drag_->shape) {
        drag_->shape->drag(drag_->before, drag_->part, place_of(drag_->start), place_of(event->position()));
        drag_->shape->on_move(false);
        update();
    } else if (drag_) {
        move_to(drag_->start_origin + event->position() - drag_->start, zoom_);
    } else if (!to_draw_) {
        setCursor(shape_at(event->position()).first ? Qt::SizeAllCursor : Qt::ArrowCursor);
    }
    on_hover();
}

void ImageView::mouseReleaseEvent(QMouseEvent* event) {
    if (!drag_) {
        return;
    }
    const Drag drag = *drag_;
    const bool moved = (event->position() - drag.start).manhattanLength() > 3;
    if (moved) {
        mouseMoveEvent(event);
    }
    drag_.reset();
    cursor_ = event->position();
    if (to_draw_ && moved) {
        to_draw_.reset();
        unsetCursor();
        drawn_(drag.shape);
    } else if (drag.shape && !to_draw_) {
        drag.shape->on_move(true);
    } else if (const auto pixel = hovered(); pixel && !moved && !to_draw_) {
        on_click(*pixel);
    }
    update();
}

void ImageView::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    fit();
}

void ImageView::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape && to_draw_) {
        to_draw_.reset();
        drag_.reset();
        unsetCursor();
        update();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void ImageView::leaveEvent(QEvent* /*event*/) {
    cursor_.reset();
    on_hover();
}

}  // namespace fccd::gui
