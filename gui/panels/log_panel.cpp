#include <QPlainTextEdit>
#include <QTime>
#include <utility>

#include "gui/panels/panels.h"
#include "gui/widgets/look.h"

namespace fccd::gui {

QWidget* make_log_panel(const Workspace& workspace) {
    Monitor& monitor = workspace.monitor;
    auto* log = new QPlainTextEdit;
    log->setObjectName("log");
    log->setReadOnly(true);
    log->setMaximumBlockCount(5000);
    log->setMinimumHeight(60);
    const auto add = [log, last = std::make_shared<QString>()](const QString& text, Alarm alarm) {
        // A refusal comes both from the write and as the daemon's message.
        if (std::exchange(*last, text) == text) {
            return;
        }
        const QString style =
            alarm == Alarm::none ? "" : "color:white;background:" + alarm_colour(alarm).name();
        log->appendHtml(QString{"<span style='%1'>%2</span> %3"}.arg(style, QTime::currentTime().toString(),
                                                                     text.toHtmlEscaped()));
    };
    monitor.on_message(add);

    // These have an owner that is no widget, so that the log misses nothing while it is closed.
    auto* owner = new QObject{log};
    const auto follow = [&](const std::string& name, const std::function<QString(const QString&)>& line_of) {
        monitor.watch({name}, owner, [&monitor, add, name, line_of, last = QString{}]() mutable {
            if (const QString now = monitor.connected() ? monitor.text(name) : "";
                std::exchange(last, now) != now && !now.isEmpty()) {
                add(line_of(now), Alarm::none);
            }
        });
    };
    follow("Status1:State_RBV", [](const QString& state) { return state; });
    for (const std::string writer : {"Sparse1:", "HDF1:"}) {
        follow(writer + "FullFileName_RBV", [](const QString& path) { return "file: " + path; });
    }
    monitor.watch({}, owner, [&monitor, add] {
        if (!monitor.connected()) {
            add("the daemon does not answer", Alarm::major);
        }
    });
    return log;
}

}  // namespace fccd::gui
