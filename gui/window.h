#pragma once

#include <QMainWindow>

#include "gui/viewer.h"

class QDockWidget;
class QMenu;

namespace fccd::gui {

class ImagePane;

/// What every window of the viewer has: the menus, and a layout that is remembered for its kind.
class Window : public QMainWindow {
public:
    /// A window that `hosts_daemon` opens files in another process, since reading them would hold up its
    /// writer.
    Window(QString kind, bool hosts_daemon);

    [[nodiscard]] virtual bool has_picture() const { return true; }
    [[nodiscard]] virtual DisplayFigures figures() const { return {}; }
    /// Call once the panels are in place.
    void restore_and_show();
    void save_layout() const;
    /// Tells the user if it cannot.
    void open_file(const QString& path);

protected:
    QDockWidget* add_panel(const QString& title, QWidget* panel);
    /// The menu entries for zoom, contrast and export.
    void add_image_actions(ImagePane& pane);
    [[nodiscard]] QMenu& add_menu(const QString& title);
    [[nodiscard]] QMenu& view_menu() const { return *view_menu_; }
    /// Gives the panels their first sizes.
    virtual void size_panels() {}
    void closeEvent(QCloseEvent* event) override;

private:
    void add_theme_menu();

    QString kind_;
    bool hosts_daemon_;
    QMenu* file_menu_;
    QMenu* view_menu_;
    QMenu* panels_menu_;
    QByteArray first_layout_;
};

/// Names, style and theme. Unless told to `remember`, the user's settings are neither read nor written.
void set_up_application(bool remember);
/// Saves their layouts, and asks nothing.
void delete_windows();

}  // namespace fccd::gui
