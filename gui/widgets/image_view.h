#pragma once

#include <QImage>
#include <QWidget>
#include <functional>
#include <memory>
#include <optional>

#include "gui/widgets/colour_scale.h"
#include "gui/widgets/shape.h"

namespace fccd::gui {

/// Part of an image, perhaps at a smaller size.
struct Patch {
    std::shared_ptr<const Image> image = std::make_shared<const Image>();
    QPointF corner{};
    /// Pixels of the whole image to one of its own.
    double scale = 1;
};

/// An image that is zoomed with the wheel and panned by dragging, with shapes that can be drawn on it and
/// moved. Places are in image pixels, of which pixel (c, r) covers c to c + 1 and r to r + 1.
class ImageView : public QWidget {
public:
    /// Paints on top of the image. The transform takes image places to the widget's.
    using Overlay = std::function<void(QPainter&, const QTransform&)>;

    ImageView();

    /// The zoom stays while the size does.
    void set_image(std::shared_ptr<const Image> image);
    /// For one that is too large to hold: all of it at a small size, and then what is in view in more detail.
    void set_overview(Patch overview, QSize full_size);
    void set_detail(Patch detail);
    /// For one that has its own colours.
    void set_picture(QImage picture);
    void set_scale(const ColourScale& scale);
    /// Shown while there is no image.
    void set_placeholder(const QString& text);
    [[nodiscard]] const Image& image() const { return *whole_.patch.image; }
    /// From the finest that there is of that pixel.
    [[nodiscard]] float value_at(QPoint pixel) const;
    [[nodiscard]] QSize image_size() const { return size_; }

    void fit();
    void zoom(double factor, QPointF about);
    [[nodiscard]] QTransform transform() const;

    /// It stays on the image for as long as the result is held.
    [[nodiscard]] std::shared_ptr<Shape> add_shape(Shape shape);
    /// The next drag draws `shape`, which is then handed to `drawn`. Escape gives up.
    void draw_next(Shape shape, std::function<void(std::shared_ptr<Shape>)> drawn);
    void add_overlay(Overlay overlay) { overlays_.push_back(std::move(overlay)); }

    /// The pixel under the cursor.
    [[nodiscard]] std::optional<QPoint> hovered() const;
    /// After a zoom or a pan.
    std::function<void()> on_move = [] {};
    std::function<void()> on_hover = [] {};
    std::function<void(QPoint)> on_click = [](QPoint) {};
    /// After a new image has been painted.
    std::function<void()> on_drawn = [] {};

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    struct Drag {
        QPointF start;
        QPointF start_origin;
        /// Null while panning.
        std::shared_ptr<Shape> shape{};
        Shape::Part part = Shape::Part::none;
        Shape before{};
    };

    struct Layer {
        Patch patch{};
        /// As it is on the screen.
        QImage canvas{};
        bool stale = true;
    };

    void replace(Patch whole, QImage picture, QSize size);
    [[nodiscard]] double fitting_zoom() const;
    void move_to(QPointF origin, double zoom);
    [[nodiscard]] QPointF place_of(QPointF position) const { return (position - origin_) / zoom_; }
    [[nodiscard]] std::pair<std::shared_ptr<Shape>, Shape::Part> shape_at(QPointF position) const;
    void paint_pixels(QPainter& painter);
    void paint_layer(QPainter& painter, Layer& layer);
    void paint_values(QPainter& painter) const;

    Layer whole_;
    Layer detail_;
    QSize size_{0, 0};
    QImage picture_;
    ColourScale scale_;
    QString placeholder_;

    /// Where the image's corner is in the widget, and how large one of its pixels is there.
    QPointF origin_;
    double zoom_ = 1;
    bool fitted_ = true;
    bool image_new_ = false;

    std::vector<std::weak_ptr<Shape>> shapes_;
    std::vector<Overlay> overlays_;
    std::optional<Shape> to_draw_;
    std::function<void(std::shared_ptr<Shape>)> drawn_;
    std::optional<Drag> drag_;
    std::optional<QPointF> cursor_;
};

}  // namespace fccd::gui
