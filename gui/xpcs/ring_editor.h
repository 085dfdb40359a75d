#pragma once

#include <QObject>

#include "gui/monitor.h"
#include "gui/widgets/image_view.h"
#include "processing/xpcs/qmap.h"

namespace fccd::gui {

/// Draws the daemon's qmap on the image. The beam, the two ends of the q range and the mask's shapes can be
/// dragged, which writes their PVs.
class RingEditor : public QObject {
public:
    RingEditor(Monitor& monitor, ImageView& view, QObject* parent);

    void set_shown(bool shown);
    /// Lets the user draw a rectangle or a circle to leave out.
    void draw_mask(Shape::Kind kind);
    void remove_last_mask();

private:
    void place_handles();
    void place_ring(Shape& ring, const char* channel, double radius_if_unset, const QString& name) const;
    void place_masks();
    void write_mask();
    [[nodiscard]] xpcs::Scattering scattering() const;
    void paint_bins(QPainter& painter, const QTransform& transform);

    Monitor& monitor_;
    ImageView& view_;
    bool shown_ = false;
    std::shared_ptr<Shape> beam_;
    std::shared_ptr<Shape> inner_;
    std::shared_ptr<Shape> outer_;
    std::vector<std::shared_ptr<Shape>> masks_;

    std::shared_ptr<const Image> labels_ = std::make_shared<const Image>();
    /// The bins' edges at the screen's resolution, kept until the view moves.
    QImage edges_;
    QTransform edges_transform_;
};

}  // namespace fccd::gui
