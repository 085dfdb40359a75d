#pragma once

#include "gui/pyramid/latest_job.h"
#include "gui/pyramid/scene.h"
#include "gui/widgets/image_view.h"

namespace fccd::gui {

/// Keeps an image view filled with a plane through a scene's cursor: all of it coarsely, and then what is in
/// view as finely as the screen can show. The view's pixels are square, so a long voxel covers several.
class Slice {
public:
    /// The axes count z, y, x.
    Slice(const Scene& scene, ImageView& view, std::size_t across, std::size_t down);

    /// After the scene has changed. With `glimpse`, a far coarser picture comes first.
    void reload(bool glimpse = false);

    [[nodiscard]] ImageView& view() const { return view_; }
    [[nodiscard]] bool has_picture() const { return has_picture_; }
    /// The axis that it cuts.
    [[nodiscard]] std::size_t normal() const { return 3 - across_ - down_; }
    [[nodiscard]] Index3 voxel_at(QPoint pixel) const;
    /// Of the centre of a voxel.
    [[nodiscard]] QPointF place_of(const Index3& voxel) const;
    /// Cuts `box` down to what is in view, along this slice's two axes.
    [[nodiscard]] Box3 crop(Box3 box) const;

    /// Puts the coarse picture into the view.
    std::function<void(Patch, QSize)> show_overview;
    /// Gets the image's pixels to one of the detail's.
    std::function<void(double)> on_detail = [](double) {};
    std::function<void(const QString&)> on_error = [](const QString&) {};

private:
    [[nodiscard]] QRect seen() const;
    void load_detail();
    /// With a pixel for at most `step` of the view's.
    [[nodiscard]] Patch read(const Scene& scene, QRect area, double step, const StopFlag& stop) const;

    const Scene& scene_;
    ImageView& view_;
    std::size_t across_;
    std::size_t down_;
    /// The view's pixels along a voxel.
    std::array<double, 3> stretch_{1, 1, 1};
    QRect whole_;
    bool has_picture_ = false;
    bool overview_due_ = true;
    LatestJob job_;
};

}  // namespace fccd::gui
