#include "gui/operation.h"

#include <algorithm>
#include <map>

namespace fccd::gui {
namespace {

bool saves_by_itself(const Monitor& monitor, const std::string& writer) {
    return monitor.on(writer + "AutoSave") && monitor.text(writer + "FileWriteMode") == "Single";
}

bool set_to_save(Monitor& monitor, const std::string& writer) {
    return monitor.write(writer + "FileWriteMode", "Single") &&
           monitor.switch_to(writer + "EnableCallbacks", true) &&
           monitor.switch_to(writer + "AutoSave", true);
}

QString start_obstacle(const Monitor& monitor, std::string_view name) {
    if (is_busy(monitor)) {
        return "The camera is busy. Stop it first.";
    }
    if (name == "cam1:Acquire" && chosen_storage(monitor) != Storage::raw && !monitor.on("Dark1:Valid_RBV")) {
        return "Acquire needs a dark of this geometry. Take darks first, or choose raw storage.";
    }
    return {};
}

QString hardware_obstacle(const Monitor& monitor, const Channel& channel) {
    static const std::map<std::string_view, std::string_view> file_of{{"cam1:FwUpload", "cam1:FirmwarePath"},
                                                                      {"cam1:ClockUpload", "cam1:ClockPath"},
                                                                      {"cam1:FCRICUpload", "cam1:FCRICPath"},
                                                                      {"cam1:BiasUpload", "cam1:BiasPath"}};
    const std::string_view name = channel.name();
    if (channel.role == Channel::Role::setting) {
        return {};
    }
    if (is_busy(monitor) || monitor.on("cam1:Boot_RBV")) {
        return is_busy(monitor) ? "Wait until the acquisition has ended." : "The camera is being powered up.";
    }
    const auto lacks_file = [&](const auto& upload) { return monitor.text(upload.second).isEmpty(); };
    if (name == "cam1:Boot" && std::ranges::any_of(file_of, lacks_file)) {
        return "Name all four files first.";
    }
    if (const auto upload = file_of.find(name); upload != file_of.end()) {
        if (monitor.on("cam1:CameraPwr_RBV")) {
            return "Switch off bias and clocks first.";
        }
        return lacks_file(*upload) ? "Name the file first." : "";
    }
    return name == "cam1:CameraPwr" ? monitor.text("cam1:Interlock_RBV") : "";
}

}  // namespace

std::vector<std::string> obstacle_channels() {
    return {"Status1:State",  "Dark1:Valid",        "cam1:Connected",    "cam1:Interlock",
            "cam1:Boot",      "cam1:CameraPwr",     "cam1:FirmwarePath", "cam1:ClockPath",
            "cam1:FCRICPath", "cam1:BiasPath",      "Sparse1:AutoSave",  "Sparse1:FileWriteMode",
            "HDF1:AutoSave",  "HDF1:FileWriteMode", "HDF1:Storage"};
}

QString obstacle(const Monitor& monitor, std::string_view name, bool on) {
    if (!monitor.connected()) {
        return "The daemon does not answer.";
    }
    if (!monitor.station().may_write(name)) {
        return "The daemon's access rules do not let you change this.";
    }
    if (name == "cam1:Acquire" || name == "cam1:Preview" || name == "Dark1:Take") {
        if (on) {
            return start_obstacle(monitor, name);
        }
        return is_busy(monitor) ? "" : "Nothing is running.";
    }
    const Channel& channel = monitor.channel(name);
    if (channel.hardware && !monitor.on("cam1:Connected_RBV") &&
        monitor.alarm("cam1:Connected_RBV") == Alarm::none) {
        return "This daemon only receives. Start it with --control to let it control the camera.";
    }
    return channel.hardware && on ? hardware_obstacle(monitor, channel) : "";
}

bool is_busy(const Monitor& monitor) {
    if (!monitor.has("Status1:State_RBV") || !monitor.connected()) {
        return false;
    }
    const QString state = monitor.text("Status1:State_RBV");
    return state != "Idle" && state != "Error";
}

std::string writer_of(Storage storage) {
    return storage == Storage::sparse ? "Sparse1:" : "HDF1:";
}

Storage chosen_storage(const Monitor& monitor) {
    if (saves_by_itself(monitor, "Sparse1:") || !saves_by_itself(monitor, "HDF1:")) {
        return Storage::sparse;
    }
    return monitor.on("HDF1:Storage") ? Storage::dense : Storage::raw;
}

void choose_storage(Monitor& monitor, Storage storage) {
    const bool sparse = storage == Storage::sparse;
    if ((sparse || monitor.switch_to("HDF1:Storage", storage == Storage::dense)) &&
        set_to_save(monitor, writer_of(storage))) {
        monitor.switch_to(sparse ? "HDF1:AutoSave" : "Sparse1:AutoSave", false);
    }
}

void acquire(Monitor& monitor) {
    if (set_to_save(monitor, writer_of(chosen_storage(monitor)))) {
        monitor.switch_to("cam1:Acquire", true);
    }
}

double frame_rate(const Monitor& monitor) {
    if (monitor.has("File1:Rate_RBV")) {
        return monitor.number("File1:Rate_RBV");
    }
    if (const double measured = monitor.number("cam1:ArrayRate_RBV"); is_busy(monitor) && measured > 0) {
        return measured;
    }
    return 1 / std::max({monitor.number("cam1:AcquirePeriod"), monitor.number("cam1:AcquireTime"), 0.001});
}

double frame_bytes(Storage storage, double pixels, double occupancy) {
    constexpr double bytes_per_kept_pixel = 2.35;  // docs/performance.md
    return pixels *
           std::array{occupancy * bytes_per_kept_pixel, 4.0, 2.0}.at(static_cast<std::size_t>(storage));
}

}  // namespace fccd::gui
