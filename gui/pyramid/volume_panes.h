#pragma once

#include <QWidget>

#include "gui/pyramid/slice.h"

class QCheckBox;
class QSpinBox;
class QTimer;

namespace fccd::gui {

class ImagePane;
class VolumeView;

/// The plane of a stack, with the two slices across it and a 3D view. A click in any slice moves the others.
class VolumePanes : public QWidget {
public:
    /// `plane` shows in `pane`, whose colours all follow. The scene must outlive this.
    VolumePanes(Scene& scene, ImagePane& pane, Slice& plane,
                const std::function<void(const QString&)>& on_error);

    /// All but `plane`, after the scene has changed.
    void reload();

private:
    void add_cursor(Slice& slice);
    void move_cursor(std::size_t axis, std::ptrdiff_t place);
    [[nodiscard]] QWidget* make_volume_pane();
    [[nodiscard]] Box3 wanted_box() const;
    void load_volume();

    Scene& scene_;
    Slice& plane_;
    Slice side_;
    Slice front_;
    VolumeView* volume_;
    QCheckBox* cropped_;
    std::array<QSpinBox*, 3> places_{};
    Box3 box_{};
};

}  // namespace fccd::gui
