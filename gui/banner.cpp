#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QTime>
#include <utility>

#include "gui/bars.h"
#include "gui/controls.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

class Banner : public QWidget {
public:
    explicit Banner(Monitor& monitor) : monitor_{monitor}, live_{monitor.has("Status1:State_RBV")} {
        setObjectName("banner");
        setAutoFillBackground(true);
        text_->setFont(QFont{font().family(), font().pointSize() + 1, QFont::Bold});
        text_->setPalette(QPalette{Qt::white, Qt::white, {}, {}, {}, Qt::white, {}});
        acknowledge_->setObjectName("acknowledge");
        auto* layout = new QHBoxLayout{this};
        layout->setContentsMargins(10, 5, 6, 5);
        layout->addWidget(text_, 1);
        layout->addWidget(acknowledge_);
        hide();

        connect(acknowledge_, &QPushButton::clicked, this, [this] {
            loss_.clear();
            fault_.clear();
            refresh();
        });
        monitor.watch({"Status1:FramesPartial", "Status1:FramesMissing"}, new QObject{this},
                      [this] { note_loss(); });
        monitor.on_message([this](const QString& message, Alarm alarm) {
            if (alarm == Alarm::major) {
                fault_ = stamped(message);
            } else if (message.startsWith("frames were lost") && loss_.isEmpty()) {
                loss_ = stamped(message);  // the books of a short run can come and go unseen
            }
            refresh();
        });
    }

private:
    [[nodiscard]] QString stamped(const QString& text) const {
        return live_ ? QTime::currentTime().toString() + "  " + text : text;
    }

    /// The daemon's books start afresh with each run, but the banner stays.
    void note_loss() {
        const double partial = monitor_.number("Status1:FramesPartial_RBV");
        const double missing = monitor_.number("Status1:FramesMissing_RBV");
        if (std::exchange(lost_, partial + missing) != partial + missing && lost_ > 0) {
            loss_ = stamped(QString{"Frames were lost: %1 partial, %2 missing"}.arg(number_text(partial),
                                                                                    number_text(missing)));
            QApplication::alert(window());
        }
        refresh();
    }

    void refresh() {
        QStringList lines{
            monitor_.connected()
                ? ""
                : "The daemon does not answer. This window keeps trying, and what it shows is old.",
            loss_, fault_};
        lines.removeAll("");
        const bool latched = !loss_.isEmpty() || !fault_.isEmpty();
        QPalette colours;
        colours.setColor(QPalette::Window, alarm_colour(latched ? Alarm::major : Alarm::invalid));
        setPalette(colours);
        text_->setText(lines.join('\n'));
        acknowledge_->setVisible(latched);
        setVisible(!lines.isEmpty());
    }

    Monitor& monitor_;
    bool live_;
    QLabel* text_ = plain_label("banner text", /*wrapping=*/true);
    QPushButton* acknowledge_ = new QPushButton{"Acknowledge"};
    double lost_ = 0;
    QString loss_;
    QString fault_;
};

}  // namespace

QWidget* make_banner(Monitor& monitor) {
    return new Banner{monitor};
}

}  // namespace fccd::gui
