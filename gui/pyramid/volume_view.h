#pragma once

#include <QImage>
#include <QWidget>

#include "gui/pyramid/latest_job.h"
#include "gui/pyramid/scene.h"
#include "processing/render/canvas.h"

namespace fccd::gui {

/// A box of a scene in 3D, turned by dragging and zoomed with the wheel. Ever finer copies of it are read,
/// and each is drawn as it arrives. During a drag, a coarser one is drawn at half the size.
class VolumeView : public QWidget {
public:
    struct Look {
        bool maximum = false;
        ColourMap map = ColourMap::grey;
        /// Empty to take it from the values.
        std::optional<Limits> window{};
        /// Times the usual opacity.
        double density = 1;

        bool operator==(const Look&) const = default;
    };

    VolumeView();

    void load(const Scene& scene, const Box3& box);
    void set_look(const Look& look);
    [[nodiscard]] const Look& look() const { return look_; }

    /// After each new picture, with a line about it.
    std::function<void(const QString&)> on_picture = [](const QString&) {};
    std::function<void(const QString&)> on_error = [](const QString&) {};

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    struct Copy;
    struct Picture {
        QImage image{};
        /// Of the volume, in parts of the picture's width and height.
        std::array<QPointF, 8> corners{};
        QString caption{};
    };

    [[nodiscard]] static Picture draw(const Copy& copy, Limits usual, const render::View& view,
                                      const Look& look, const StopFlag* stop);
    /// With `coarse_first`, a quick picture comes before the fine one.
    void redraw(bool coarse_first = true);

    /// The coarsest first.
    std::vector<std::shared_ptr<const Copy>> copies_;
    render::View view_;
    Look look_;
    Picture picture_;
    QString placeholder_ = "Reading…";
    std::optional<QPointF> grip_;
    LatestJob loading_;
    LatestJob drawing_;
};

}  // namespace fccd::gui
