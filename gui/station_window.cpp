#include "gui/station_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QDockWidget>
#include <QLabel>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QStatusBar>
#include <QToolBar>

#include "gui/bars.h"
#include "gui/operation.h"
#include "gui/widgets/look.h"

namespace fccd::gui {

StationWindow::StationWindow(std::shared_ptr<Station> station, std::function<void()> quit_daemon)
    : Window{std::ranges::contains(station->channels(), "cam1:Acquire", &Channel::name) ? "daemon" : "file",
             quit_daemon != nullptr},
      station_{std::move(station)},
      quit_daemon_{std::move(quit_daemon)},
      monitor_{*station_} {
    if (monitor_.has("cam1:Acquire")) {
        QToolBar* bar = make_run_bar(monitor_);
        addToolBar(bar);
        QMenu& menu = add_menu("&Run");
        for (QAction* action : bar->actions()) {
            if (!action->shortcut().isEmpty()) {
                menu.addAction(action);
            }
        }
    }
    add_centre();
    add_panels();
    add_status_bar();
}

StationWindow::~StationWindow() {
    // The widgets refer to the members, which would otherwise go first.
    qDeleteAll(findChildren<QDockWidget*>(Qt::FindDirectChildrenOnly));
    delete takeCentralWidget();
}

void StationWindow::add_centre() {
    auto* centre = new QWidget;
    auto* layout = new QVBoxLayout{centre};
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(make_banner(monitor_));
    layout->addWidget(pane_, 1);
    if (monitor_.has("File1:Frame") && monitor_.text("File1:Storage_RBV") != "dark") {
        QWidget* playback = make_playback_bar(monitor_);
        layout->addWidget(playback);
        add_menu("F&rame").addActions(playback->actions());
    }
    setCentralWidget(centre);
    pane_->view().setFocus();

    add_image_actions(*pane_);
    for (int index = 0; const std::string_view name : view_names) {
        view_menu().addAction(qt(name), QKeySequence{QString{"Ctrl+%1"}.arg(index + 1)}, this,
                              [this, view = static_cast<View>(index)] {
                                  images_.choose(view);
                                  if (const QString why_not = images_.obstacle(view); !why_not.isEmpty()) {
                                      monitor_.tell(why_not, Alarm::minor);
                                  }
                              });
        ++index;
    }
}

void StationWindow::add_panels() {
    using enum PanelKind::Place;
    const Workspace workspace{monitor_, images_, *pane_};
    for (const PanelKind& kind : panel_table()) {
        if (!monitor_.has(kind.needs)) {
            continue;
        }
        QDockWidget* dock = add_panel(kind.title, kind.make(workspace));
        if (const auto [first, is_first] = first_docks_.try_emplace(kind.place, dock); is_first) {
            addDockWidget(kind.place == controls || kind.place == log ? Qt::LeftDockWidgetArea
                                                                      : Qt::RightDockWidgetArea,
                          dock);
        } else {
            tabifyDockWidget(first->second, dock);
            first->second->raise();
        }
    }
}

void StationWindow::size_panels() {
    using enum PanelKind::Place;
    const int line = fontMetrics().height();
    const std::map<PanelKind::Place, QSize> sizes{
        {controls, {17 * line, 32 * line}},
        {log, {17 * line, std::max(height() - 39 * line, 6 * line)}},
        {health, {width() * 3 / 10, 13 * line}},
        {plots, {width() * 3 / 10, height() - 20 * line}}};
    QList<QDockWidget*> docks;
    QList<int> widths;
    QList<int> heights;
    for (const auto& [place, dock] : first_docks_) {
        docks << dock;
        widths << sizes.at(place).width();
        heights << sizes.at(place).height();
    }
    resizeDocks(docks, widths, Qt::Horizontal);
    resizeDocks(docks, heights, Qt::Vertical);
}

void StationWindow::add_status_bar() {
    QLabel* message = plain_label("message");
    auto* pace = new QLabel;
    pace->setToolTip("How fast the picture follows the camera. Frames that it passes over are not lost.");
    statusBar()->addWidget(message, 1);
    statusBar()->addPermanentWidget(pace);
    auto* fade = new QTimer{this};
    fade->setSingleShot(true);
    connect(fade, &QTimer::timeout, message, [message] { show_text(*message, {}); });
    monitor_.on_message([message, fade](const QString& text, Alarm alarm) {
        show_text(*message, text, alarm);
        fade->start(20'000);
    });
    monitor_.watch({"Status1:State"}, message, [this, message] {
        if (is_busy(monitor_)) {
            show_text(*message, {});  // the last run's
        }
    });
    auto* second = new QTimer{this};
    connect(second, &QTimer::timeout, pace, [this, pace] { pace->setText(pane_->take_pace()); });
    second->start(1000);
}

void StationWindow::closeEvent(QCloseEvent* event) {
    bool quits = quit_daemon_ != nullptr;
    if (is_busy(monitor_)) {
        QMessageBox box{QMessageBox::Question, "A run is under way",
                        quits ? "The daemon is in this window's process. It can run on without the window, "
                                "and be seen again with fccd view --attach."
                              : "The run goes on without this window.",
                        QMessageBox::Cancel, this};
        const QAbstractButton* leave = box.addButton("Close, and let it run on", QMessageBox::AcceptRole);
        const QAbstractButton* stop =
            quits ? box.addButton("Stop the run and quit", QMessageBox::DestructiveRole) : leave;
        box.setDefaultButton(QMessageBox::Cancel);
        box.exec();
        if (box.clickedButton() != leave && box.clickedButton() != stop) {
            event->ignore();
            return;
        }
        quits = box.clickedButton() != leave;
    }
    Window::closeEvent(event);
    if (quits) {
        quit_daemon_();
    }
}

}  // namespace fccd::gui
