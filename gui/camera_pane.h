#pragma once

#include <QElapsedTimer>

#include "gui/camera_images.h"
#include "gui/viewer.h"
#include "gui/widgets/image_pane.h"

namespace fccd::gui {

/// The picture in the middle of the window: the choice of view, and what frame it is of.
class CameraPane : public ImagePane {
public:
    CameraPane(Monitor& monitor, CameraImages& images);

    [[nodiscard]] const DisplayFigures& figures() const { return figures_; }
    /// As in "33 pictures/s, 12 ms old", over the time since the last call. Empty if nothing live was drawn.
    [[nodiscard]] QString take_pace();

private:
    void refresh();
    void count_picture();
    [[nodiscard]] QString caption() const;

    Monitor& monitor_;
    CameraImages& images_;
    QComboBox* choice_;
    QWidget* reset_sum_ = nullptr;
    std::optional<View> view_shown_;
    std::shared_ptr<const Image> image_shown_;

    DisplayFigures figures_;
    DisplayFigures figures_at_pace_;
    QElapsedTimer since_pace_;
    std::uint64_t id_counted_ = 0;
};

}  // namespace fccd::gui
