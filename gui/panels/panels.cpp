#include "gui/panels/panels.h"

#include <QScrollArea>
#include <utility>

#include "daemon/plugins/channels.h"

namespace fccd::gui {

std::span<const PanelKind> panel_table() {
    using enum PanelKind::Place;
    static constexpr auto table = std::to_array<PanelKind>({
        {"Acquire", controls, "cam1:Acquire", make_acquire_panel},
        {"Camera", controls, "cam1:Power", make_camera_panel},
        {"XPCS", controls, "Xpcs1:Enable", make_xpcs_panel},
        {"File", health, "File1:Frame", make_file_panel},
        {"Health", health, "Status1:State_RBV", make_health_panel},
        {"Log", log, "Status1:State_RBV", make_log_panel},
        {"Plug-ins", plots, plugin_blocks_channel, make_plugins_panel},
        {"Pulses", plots, "View1:Noise", make_pulse_panel},
        {"Regions", plots, "View1:Noise", make_regions_panel},
        {"Profile", plots, "View1:Noise", make_profile_panel},
        {"g2", plots, "Xpcs1:Enable", make_g2_panel},
        {"Two-time", plots, "Xpcs1:Enable", make_two_time_panel},
        {"SAXS", plots, "Xpcs1:Enable", make_saxs_panel},
    });
    return table;
}

QWidget* scrolling(QWidget* panel) {
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setWidget(panel);
    return area;
}

std::function<void()> paced(QWidget* panel, std::function<void()> redraw) {
    auto* timer = new QTimer{panel};
    timer->setInterval(250);
    const auto due = std::make_shared<bool>(false);
    const auto step = [panel, timer, due, redraw = std::move(redraw)] {
        // A panel behind another's tab counts as visible, but is moved out of the window.
        const QRect place{panel->mapTo(panel->window(), QPoint{}), panel->size()};
        if (*due && panel->isVisible() && panel->window()->rect().intersects(place)) {
            *due = false;
            redraw();
        } else if (!*due) {
            timer->stop();
        }
    };
    QObject::connect(timer, &QTimer::timeout, panel, step);
    return [timer, due, step] {
        *due = true;
        if (!timer->isActive()) {
            timer->start();
            step();
        }
    };
}

}  // namespace fccd::gui
