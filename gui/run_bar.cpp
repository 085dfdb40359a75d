#include <QAction>
#include <QFileInfo>
#include <QLabel>
#include <QLayout>
#include <QProgressBar>
#include <QToolBar>
#include <QToolButton>

#include "gui/bars.h"
#include "gui/controls.h"
#include "gui/operation.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

QString state_of(const Monitor& monitor) {
    if (!monitor.connected()) {
        return "No daemon";
    }
    const QString state = monitor.text("Status1:State_RBV");
    return state == "Acquiring" && monitor.on("cam1:Preview_RBV") ? "Preview" : state;
}

void show_state(const Monitor& monitor, QLabel& label) {
    const Alarm alarm = monitor.connected() ? monitor.alarm("Status1:State_RBV") : Alarm::invalid;
    QPalette palette;
    palette.setColor(QPalette::Window,
                     is_busy(monitor) || alarm != Alarm::none ? alarm_colour(alarm) : QColor{105, 105, 105});
    palette.setColor(QPalette::WindowText, Qt::white);
    label.setPalette(palette);
    label.setText(state_of(monitor));
}

void show_progress(const Monitor& monitor, QProgressBar& bar) {
    const bool darks = monitor.on("Dark1:Take_RBV");
    const double done = monitor.number("Status1:FramesExpected_RBV");
    const double planned = monitor.number("Status1:FramesPlanned_RBV");
    QString text = number_text(done) + (planned > 0 ? " of " + number_text(planned) : "") +
                   (darks ? " dark frames" : " frames");
    if (is_busy(monitor) && planned > done &&
        (monitor.number("cam1:ArrayRate_RBV") > 0 || !monitor.on("cam1:TriggerMode"))) {
        text += ", " + duration_text((planned - done) / frame_rate(monitor)) + " left";
    }
    bar.setValue(planned > 0 && monitor.connected()
                     ? static_cast<int>(bar.maximum() * std::min(done / planned, 1.0))
                     : 0);
    bar.setFormat(monitor.connected() && (done > 0 || is_busy(monitor)) ? text : "");
}

void show_saving(const Monitor& monitor, QLabel& label) {
    QStringList open;
    for (const std::string writer : {"Sparse1:", "HDF1:"}) {
        if (monitor.on(writer + "Capture_RBV")) {
            open << QFileInfo{monitor.text(writer + "FullFileName_RBV")}.fileName();
        }
    }
    const QString state = state_of(monitor);
    const QString last =
        QFileInfo{monitor.text(writer_of(chosen_storage(monitor)) + "FullFileName_RBV")}.fileName();
    if (state == "Preview" || (state == "Acquiring" && open.isEmpty())) {
        show_text(label, "These frames are not being saved", Alarm::minor);
    } else if (!open.isEmpty() && monitor.connected()) {
        show_text(label, "Saving to " + open.join(" and "));
    } else {
        show_text(label, last.isEmpty() ? "" : "Last file: " + last);
    }
}

}  // namespace

QToolBar* make_run_bar(Monitor& monitor) {
    auto* bar = new QToolBar{"Run"};
    bar->setObjectName("run bar");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    bar->layout()->setSpacing(6);
    const auto add = [&](std::string_view name, const QString& text, const char* key,
                         CommandOptions options) {
        QAction* action = make_command(monitor, name, text, bar, std::move(options));
        action->setShortcut(QKeySequence{key});
        bar->addAction(action);
        auto* button = qobject_cast<QToolButton*>(bar->widgetForAction(action));
        button->setAutoRaise(false);
        button->setMinimumSize(bar->fontMetrics().horizontalAdvance("Take darks") + 24,
                               2 * bar->fontMetrics().height());
    };
    add("Dark1:Take", "Take darks", "F4", {});
    add("cam1:Preview", "Preview", "F5", {});
    add("cam1:Acquire", "Acquire", "F6", {.perform = [&monitor] { acquire(monitor); }});
    add("cam1:Acquire", "Stop", "F8", {.on = false});
    bar->addSeparator();

    QLabel* state = make_heading({});
    state->setObjectName("state");
    state->setContentsMargins({});
    state->setAlignment(Qt::AlignCenter);
    state->setBackgroundRole(QPalette::Window);
    state->setForegroundRole(QPalette::WindowText);
    state->setAutoFillBackground(true);
    state->setMinimumWidth(state->fontMetrics().horizontalAdvance("No daemon") + 30);
    auto* progress = new QProgressBar;
    progress->setObjectName("progress");
    progress->setRange(0, 500);
    progress->setFixedWidth(bar->fontMetrics().averageCharWidth() * 55);
    QLabel* saving = plain_label("saving");
    saving->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    saving->setIndent(6);
    for (QWidget* widget : std::initializer_list<QWidget*>{state, progress, saving}) {
        bar->addWidget(widget);
    }
    monitor.watch({"Status1:State", "cam1:Preview"}, bar, [&monitor, state] { show_state(monitor, *state); });
    monitor.watch({"Status1:State", "Status1:Frames"}, bar,
                  [&monitor, progress] { show_progress(monitor, *progress); });
    monitor.watch({"Status1:State", "cam1:Preview", "Sparse1:", "HDF1:"}, bar,
                  [&monitor, saving] { show_saving(monitor, *saving); });
    return bar;
}

}  // namespace fccd::gui
