#pragma once

#include "gui/widgets/image_view.h"

class QCheckBox;
class QComboBox;
class QHBoxLayout;
class QLabel;
class QLineEdit;
class QTimer;

namespace fccd::gui {

class LevelsBar;

/// An image view with its colour bar, its controls for contrast, and the read-out of the cursor.
class ImagePane : public QWidget {
public:
    /// A compact one leaves out the boxes in which limits are typed.
    explicit ImagePane(bool compact = false);

    void set_image(std::shared_ptr<const Image> image);
    void set_overview(Patch overview, QSize full_size);
    void set_picture(QImage picture);
    /// For a new kind of image: these colours, and automatic limits.
    void reset_scale(ColourMap map, bool logarithmic);
    /// See ColourScale::derived.
    void set_derived() { scale_.derived = true; }
    /// Automatic limits reach this many times as far, so that a background stays dark under its peaks.
    void set_headroom(float factor) { headroom_ = factor; }
    [[nodiscard]] const ColourScale& scale() const { return scale_; }
    [[nodiscard]] bool is_automatic() const;
    [[nodiscard]] ImageView& view() const { return *view_; }
    /// Puts a control of the owner's before those for contrast.
    void add_control(QWidget* control);
    /// Shown at the right of the read-out.
    void set_caption(const QString& text);

    void toggle_log();
    void auto_contrast();
    /// Asks for a name, and saves the image as it is shown, with its colour bar.
    void export_picture();

    /// The read-out for a pixel, before its value.
    std::function<QString(QPoint)> describe_place;
    /// After the colours or their limits have changed.
    std::function<void()> on_scale = [] {};

private:
    void take_image();
    void enable_contrast(bool enabled);
    void find_limits(bool afresh);
    void set_limits(Limits limits);
    void show_scale();
    void show_cursor();

    ImageView* view_;
    LevelsBar* levels_;
    QWidget* picture_area_;
    QHBoxLayout* controls_;
    int own_controls_ = 0;
    QComboBox* map_;
    QCheckBox* log_;
    QCheckBox* automatic_;
    QLineEdit* low_;
    QLineEdit* high_;
    QLabel* cursor_;
    QLabel* caption_;

    ColourScale scale_;
    float headroom_ = 1;
    bool limits_found_ = false;
    /// The histogram of a live image is redrawn less often than the image.
    QTimer* levels_timer_;
};

}  // namespace fccd::gui
