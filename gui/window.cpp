#include "gui/window.h"

#include <QActionGroup>
#include <QApplication>
#include <QDockWidget>
#include <QFileDialog>
#include <QInputDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>
#include <QSettings>

#include "gui/open_window.h"
#include "gui/own_process.h"
#include "gui/replay_dialog.h"
#include "gui/widgets/image_pane.h"
#include "gui/widgets/look.h"

namespace fccd::gui {
namespace {

QVariant recall(const QString& key) {
    return qApp->property("remember").toBool() ? QSettings{}.value(key) : QVariant{};
}

void remember(const QString& key, const QVariant& value) {
    if (qApp->property("remember").toBool()) {
        QSettings{}.setValue(key, value);
    }
}

}  // namespace

Window::Window(QString kind, bool hosts_daemon)
    : kind_{std::move(kind)},
      hosts_daemon_{hosts_daemon},
      file_menu_{menuBar()->addMenu("&File")},
      view_menu_{menuBar()->addMenu("&View")},
      panels_menu_{menuBar()->addMenu("&Panels")} {
    setAttribute(Qt::WA_DeleteOnClose);
    setDockNestingEnabled(true);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    file_menu_->addAction("&Open…", QKeySequence::Open, this, [this] {
        open_file(QFileDialog::getOpenFileName(
            this, "Open", {}, "HDF5 and TIFF files (*.h5 *.hdf *.nxs *.tif *.tiff);;All files (*)"));
    });
    file_menu_->addAction("Open OME-&Zarr…", this,
                          [this] { open_file(QFileDialog::getExistingDirectory(this, "Open")); });
    file_menu_->addAction("Open an &address…", this, [this] {
        open_file(
            QInputDialog::getText(this, "Open", "The http or https address of an OME-Zarr image:").trimmed());
    });
    file_menu_->addAction("&Replay a capture…", QKeySequence{"Ctrl+R"}, this, [this] {
        show_replay_dialog(this, [this](const QString& run) { open_file(run); });
    });
    file_menu_->addSeparator();
    file_menu_->addAction("&Close", QKeySequence{"Ctrl+W"}, this, &QWidget::close);
    add_theme_menu();
    panels_menu_->addAction("Reset the layout", this, [this] {
        restoreState(first_layout_);
        size_panels();
    });
    panels_menu_->addSeparator();
}

void Window::add_theme_menu() {
    QMenu* menu = view_menu_->addMenu("&Theme");
    auto* group = new QActionGroup{menu};
    for (int theme = 0; const char* name : {"As the desktop", "Light", "Dark"}) {
        QAction* action = menu->addAction(name, this, [theme] {
            apply_theme(static_cast<Theme>(theme));
            remember("theme", theme);
        });
        action->setCheckable(true);
        action->setChecked(recall("theme").toInt() == theme++);
        group->addAction(action);
    }
}

QMenu& Window::add_menu(const QString& title) {
    auto* menu = new QMenu{title, this};
    menuBar()->insertMenu(view_menu_->menuAction(), menu);
    return *menu;
}

QDockWidget* Window::add_panel(const QString& title, QWidget* panel) {
    auto* dock = new QDockWidget{title, this};
    dock->setObjectName(title);
    dock->setWidget(panel);
    panels_menu_->addAction(dock->toggleViewAction());
    connect(dock->toggleViewAction(), &QAction::triggered, dock, &QWidget::raise);
    return dock;
}

void Window::add_image_actions(ImagePane& pane) {
    ImageView& view = pane.view();
    auto* save = new QAction{"&Export picture…", this};
    save->setObjectName("export picture");
    save->setShortcut(QKeySequence{"Ctrl+E"});
    connect(save, &QAction::triggered, &pane, [&pane] { pane.export_picture(); });
    file_menu_->insertAction(file_menu_->actions().at(4), save);
    view_menu_->addSeparator();
    view_menu_->addAction("Zoom in", QKeySequence::ZoomIn, &view,
                          [&view] { view.zoom(2, view.rect().center()); });
    view_menu_->addAction("Zoom out", QKeySequence::ZoomOut, &view,
                          [&view] { view.zoom(0.5, view.rect().center()); });
    view_menu_->addAction("Whole image", QKeySequence{"Ctrl+0"}, &view, [&view] { view.fit(); });
    view_menu_->addAction("Automatic contrast", QKeySequence{"Ctrl+K"}, &pane,
                          [&pane] { pane.auto_contrast(); });
    view_menu_->addAction("Linear or log", QKeySequence{"Ctrl+L"}, &pane, [&pane] { pane.toggle_log(); });
    view_menu_->addSeparator();
}

void Window::open_file(const QString& path) {
    if (path.isEmpty()) {
        return;
    }
    try {
        if (hosts_daemon_) {
            QProcess process;
            prepare_own_process(process, {"view", QFileInfo{path}.absoluteFilePath()});
            process.startDetached();
            return;
        }
        open_window({.file = path.toStdString()});
        if (kind_ == "empty") {
            close();
        }
    } catch (const std::exception& error) {
        QMessageBox::warning(this, "The file cannot be shown", tooltip_text(error.what()));
    }
}

void Window::restore_and_show() {
    const bool unseen = QGuiApplication::platformName() == "offscreen";
    resize(unseen ? QSize{1366, 768} : screen()->availableSize().boundedTo({1800, 1050}) - QSize{8, 36});
    panels_menu_->menuAction()->setVisible(findChild<QDockWidget*>() != nullptr);
    size_panels();
    first_layout_ = saveState();
    if (const QByteArray geometry = recall(kind_ + "/geometry").toByteArray(); !geometry.isEmpty()) {
        restoreGeometry(geometry);
        restoreState(recall(kind_ + "/layout").toByteArray());
    }
    show();
}

void Window::save_layout() const {
    remember(kind_ + "/geometry", saveGeometry());
    remember(kind_ + "/layout", saveState());
}

void Window::closeEvent(QCloseEvent* event) {
    save_layout();
    QMainWindow::closeEvent(event);
}

void set_up_application(bool remember) {
    QApplication::setOrganizationName("fccd");
    QApplication::setApplicationName("viewer");
    QApplication::setStyle("Fusion");
    QLocale::setDefault(QLocale::c());
    qApp->setProperty("remember", remember);
    apply_theme(static_cast<Theme>(std::clamp(recall("theme").toInt(), 0, 2)));
}

void delete_windows() {
    QList<Window*> windows;
    for (QWidget* widget : QApplication::topLevelWidgets()) {
        if (auto* window = dynamic_cast<Window*>(widget)) {
            windows << window;
        }
    }
    for (const Window* window : windows) {
        if (window->isVisible()) {
            window->save_layout();
        }
        delete window;
    }
}

}  // namespace fccd::gui
