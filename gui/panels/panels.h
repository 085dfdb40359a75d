#pragma once

#include <QWidget>
#include <span>

#include "gui/camera_images.h"
#include "gui/widgets/image_pane.h"

namespace fccd::gui {

/// What a panel works with. All of it outlives the panel.
struct Workspace {
    Monitor& monitor;
    CameraImages& images;
    /// The picture in the middle of the window, on which a panel may put shapes.
    ImagePane& pane;
};

/// A new panel is a function that makes its widget, and a row in `panel_table`.
struct PanelKind {
    /// Panels of one place start as tabs.
    enum class Place : std::uint8_t { controls, log, health, plots };

    const char* title;
    Place place;
    /// The panel exists where the station has this channel.
    std::string_view needs;
    QWidget* (*make)(const Workspace&);
};

[[nodiscard]] std::span<const PanelKind> panel_table();

QWidget* make_acquire_panel(const Workspace& workspace);
QWidget* make_camera_panel(const Workspace& workspace);
QWidget* make_file_panel(const Workspace& workspace);
QWidget* make_health_panel(const Workspace& workspace);
QWidget* make_log_panel(const Workspace& workspace);
QWidget* make_plugins_panel(const Workspace& workspace);
QWidget* make_profile_panel(const Workspace& workspace);
QWidget* make_pulse_panel(const Workspace& workspace);
QWidget* make_regions_panel(const Workspace& workspace);

QWidget* make_g2_panel(const Workspace& workspace);
QWidget* make_saxs_panel(const Workspace& workspace);
QWidget* make_two_time_panel(const Workspace& workspace);
QWidget* make_xpcs_panel(const Workspace& workspace);

/// Puts a tall panel into a scroll area.
[[nodiscard]] QWidget* scrolling(QWidget* panel);

/// Returns a function that asks for `redraw`. That is done at most four times a second, as plots are costly,
/// and only while `panel` can be seen.
[[nodiscard]] std::function<void()> paced(QWidget* panel, std::function<void()> redraw);

}  // namespace fccd::gui
