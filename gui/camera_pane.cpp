#include "gui/camera_pane.h"

#include <QComboBox>
#include <QStandardItemModel>
#include <utility>

#include "gui/controls.h"
#include "gui/operation.h"
#include "gui/widgets/look.h"
#include "processing/core/text.h"

namespace fccd::gui {

CameraPane::CameraPane(Monitor& monitor, CameraImages& images)
    : monitor_{monitor}, images_{images}, choice_{new QComboBox} {
    choice_->setObjectName("view");
    for (const std::string_view name : view_names) {
        choice_->addItem(qt(name));
    }
    add_control(choice_);
    if (monitor.has("View1:SumReset")) {
        reset_sum_ = make_button(monitor, "View1:SumReset", "Clear");
        add_control(reset_sum_);
    }
    connect(choice_, &QComboBox::activated, this,
            [this](int index) { images_.choose(static_cast<View>(index)); });
    images.subscribe([this] { refresh(); });
    view().on_drawn = [this] { count_picture(); };
    since_pace_.start();
}

void CameraPane::refresh() {
    const View shown = images_.shown();
    const auto* model = qobject_cast<QStandardItemModel*>(choice_->model());
    for (int index = 0; index < choice_->count(); ++index) {
        const QString why_not = images_.obstacle(static_cast<View>(index));
        model->item(index)->setEnabled(why_not.isEmpty());
        model->item(index)->setToolTip(why_not);
    }
    if (std::exchange(view_shown_, shown) != shown) {
        choice_->setCurrentIndex(static_cast<int>(shown));
        reset_scale(scale().map, scale().logarithmic);
    }
    if (reset_sum_ != nullptr) {
        reset_sum_->setVisible(shown == View::sum);
    }
    if (auto image = images_.image(shown); std::exchange(image_shown_, image) != image) {
        const QString why_not = images_.obstacle(shown);
        view().set_placeholder(why_not.isEmpty() ? "No frame has been added up yet." : why_not);
        set_image(std::move(image));
    }
    set_caption(caption());
}

QString CameraPane::caption() const {
    if (view_shown_ == View::sum) {
        return QString{"Sum of %1 frames"}.arg(monitor_.text("View1:SumFrames_RBV"));
    }
    if (view_shown_ > View::sum || images_.frame() == nullptr) {
        return {};
    }
    const bool flawed = monitor_.has("File1:FrameStatus_RBV") && monitor_.on("File1:FrameStatus_RBV");
    return "Frame " + number_text(images_.frame_index()) +
           (flawed ? ", " + monitor_.text("File1:FrameStatus_RBV") : "");
}

void CameraPane::count_picture() {
    const Snapshot* frame = images_.frame();
    if (frame == nullptr || view_shown_ >= View::sum || std::exchange(id_counted_, frame->id) == frame->id) {
        return;
    }
    ++figures_.pictures;
    if (is_busy(monitor_)) {
        const double age_s = seconds_now() - frame->timestamp;
        ++figures_.live_pictures;
        figures_.total_age_s += age_s;
        figures_.greatest_age_s = std::max(figures_.greatest_age_s, age_s);
    }
}

QString CameraPane::take_pace() {
    const DisplayFigures before = std::exchange(figures_at_pace_, figures_);
    const auto pictures = static_cast<double>(figures_.live_pictures - before.live_pictures);
    const double seconds = static_cast<double>(since_pace_.restart()) / 1000;
    if (pictures == 0) {
        return {};
    }
    return QString{"%1 pictures/s, %2 ms old"}
        .arg(pictures / seconds, 0, 'f', 0)
        .arg(1000 * (figures_.total_age_s - before.total_age_s) / pictures, 0, 'f', 0);
}

}  // namespace fccd::gui
