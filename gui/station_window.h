#pragma once

#include <map>

#include "gui/camera_pane.h"
#include "gui/panels/panels.h"
#include "gui/window.h"

namespace fccd::gui {

/// The window on a daemon, near or far, and on a run file. Its panels follow from the station's channels.
class StationWindow : public Window {
public:
    /// `quit_daemon` is set where the daemon is in this process.
    StationWindow(std::shared_ptr<Station> station, std::function<void()> quit_daemon);
    ~StationWindow() override;
    StationWindow(const StationWindow&) = delete;
    StationWindow& operator=(const StationWindow&) = delete;

    [[nodiscard]] bool has_picture() const override { return !pane_->view().image_size().isEmpty(); }
    [[nodiscard]] DisplayFigures figures() const override { return pane_->figures(); }

protected:
    void size_panels() override;
    void closeEvent(QCloseEvent* event) override;

private:
    void add_centre();
    void add_panels();
    void add_status_bar();

    std::shared_ptr<Station> station_;
    std::function<void()> quit_daemon_;
    Monitor monitor_;
    CameraImages images_{monitor_};
    CameraPane* pane_ = new CameraPane{monitor_, images_};
    /// The first panel of each place.
    std::map<PanelKind::Place, QDockWidget*> first_docks_;
};

}  // namespace fccd::gui
