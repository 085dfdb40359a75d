#include <QAction>
#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QElapsedTimer>
#include <QLabel>
#include <QSlider>
#include <QSpinBox>
#include <QToolButton>

#include "gui/bars.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

class PlaybackBar : public QWidget {
public:
    explicit PlaybackBar(Monitor& monitor) : monitor_{monitor} {
        play_ = add_key("Play", "Space", [this] { start_or_pause(); });
        play_->setCheckable(true);
        add_key("Next frame", "Right", [this] { go_to(slider_->value() + 1); });
        add_key("Previous frame", "Left", [this] { go_to(slider_->value() - 1); });
        add_key("First frame", "Home", [this] { go_to(0); });
        add_key("Last frame", "End", [this] { go_to(slider_->maximum()); });
        auto* button = new QToolButton;
        button->setDefaultAction(play_);
        for (const int rate : {1, 10, 30, 100, 1000, 10000}) {
            speed_->addItem(QString{"%1 frames/s"}.arg(rate), rate);
        }
        speed_->setCurrentIndex(2);
        speed_->setToolTip("Over 30 frames/s, playback passes over frames.");
        slider_->setObjectName("frame slider");
        number_->setObjectName("frame number");
        number_->setKeyboardTracking(false);
        follow_->setObjectName("follow");
        follow_->setToolTip("Show the newest frame while the file is being written");

        auto* layout = new QHBoxLayout{this};
        layout->setContentsMargins(4, 0, 4, 4);
        for (QWidget* widget :
             std::initializer_list<QWidget*>{button, speed_, slider_, number_, total_, follow_}) {
            layout->addWidget(widget, widget == slider_ ? 1 : 0);
        }
        connect(slider_, &QSlider::valueChanged, this, [this](int frame) {
            number_->setValue(frame);
            monitor_.write("File1:Frame", QString::number(frame));
        });
        connect(slider_, &QSlider::actionTriggered, this, [this] { go_to(slider_->sliderPosition()); });
        connect(number_, &QSpinBox::valueChanged, this, [this](int frame) {
            if (frame != slider_->value()) {
                go_to(frame);
            }
        });
        connect(follow_, &QCheckBox::clicked, this, [this] { show_length(); });
        timer_.setTimerType(Qt::PreciseTimer);
        connect(&timer_, &QTimer::timeout, this, [this] { advance(); });
        follow_->setChecked(monitor.on("File1:Growing_RBV"));
        monitor.watch({"File1:Frames", "File1:Growing"}, this, [this] { show_length(); });
    }

private:
    QAction* add_key(const QString& text, const char* key, const std::function<void()>& act) {
        QAction* action = addAction(text, QKeySequence{key}, this, act);
        action->setObjectName(text);
        return action;
    }

    void show_length() {
        const auto frames = static_cast<int>(monitor_.number("File1:Frames_RBV"));
        number_->setMaximum(std::max(frames - 1, 0));
        slider_->setMaximum(number_->maximum());
        slider_->setPageStep(std::max(frames / 20, 1));
        total_->setText(QString{"of %1"}.arg(frames));
        if (follow_->isChecked()) {
            slider_->setValue(slider_->maximum());
        }
        follow_->setVisible(monitor_.on("File1:Growing_RBV"));
    }

    void go_to(int frame) {
        follow_->setChecked(false);
        slider_->setValue(frame);
        playhead_ = slider_->value();
    }

    void start_or_pause() {
        if (play_->isChecked()) {
            go_to(slider_->value() == slider_->maximum() ? 0 : slider_->value());
            since_step_.start();
            timer_.start(16);
        } else {
            timer_.stop();
        }
    }

    void advance() {
        const double rate = speed_->currentData().toDouble();
        const double frames = rate * static_cast<double>(since_step_.restart()) / 1000;
        if (monitor_.number("View1:Frame_RBV") != slider_->value()) {
            playhead_ += rate > 30 ? frames : 0;
            return;  // the last frame is still being read
        }
        // At the slower speeds every frame is shown, so that the regions' curves are whole.
        playhead_ =
            std::min<double>(playhead_ + frames, rate > 30 ? slider_->maximum() : slider_->value() + 1.99);
        slider_->setValue(static_cast<int>(playhead_));
        if (slider_->value() == slider_->maximum()) {
            play_->setChecked(false);
            timer_.stop();
        }
    }

    Monitor& monitor_;
    QAction* play_ = nullptr;
    QComboBox* speed_ = new QComboBox;
    QSlider* slider_ = new QSlider{Qt::Horizontal};
    QSpinBox* number_ = new QSpinBox;
    QLabel* total_ = new QLabel;
    QCheckBox* follow_ = new QCheckBox{"Follow"};
    QTimer timer_;
    QElapsedTimer since_step_;
    double playhead_ = 0;
};

}  // namespace

QWidget* make_playback_bar(Monitor& monitor) {
    return new PlaybackBar{monitor};
}

}  // namespace fccd::gui
