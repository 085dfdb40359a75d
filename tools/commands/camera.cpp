#include "daemon/control/camera_control.h"
#include "epics/network.h"
#include "epics/outside_pvs.h"
#include "tools/commands/commands.h"

namespace fccd {
namespace {

using Kind = CameraFile::Kind;

/// Reads every file that was given before it sends the first.
void load(CameraControl& camera, const Settings& settings) {
    const auto given = [&](std::string_view name) {
        return settings.text(name).empty() ? std::nullopt : std::optional{settings.text(name)};
    };
    const auto firmware = given("firmware").transform(load_firmware);
    const auto timing =
        given("timing").transform([](const std::string& path) { return CameraFile{path, Kind::timing}; });
    const auto fcric =
        given("fcric").transform([](const std::string& path) { return CameraFile{path, Kind::fcric}; });
    const auto bias = given("bias").transform(Bias::load);
    if (!firmware && !timing && !fcric && !bias) {
        throw InputError{"camera load needs one or more of --firmware, --timing, --fcric and --bias"};
    }
    if (firmware) {
        camera.load_firmware(*firmware);
    }
    // A camera keeps the clock that it has, unless the firmware is new.
    if (timing && (firmware || settings.given("clock"))) {
        camera.set_clock(settings.text("clock"));
    }
    if (timing) {
        camera.load(*timing);
    }
    if (fcric) {
        camera.load(*fcric);
    }
    if (bias) {
        camera.load(*bias);
    }
}

std::string identity_text(const CameraStatus::Identity& identity) {
    return std::format("board {:04X}, serial number {:04X}, version {:04X}", identity[0], identity[1],
                       identity[2]);
}

Summary describe(CameraControl& camera) {
    const CameraStatus status = camera.status();
    NamedValues volts;
    NamedValues amperes;
    for (std::size_t i = 0; i < rails.size(); ++i) {
        volts[std::string{rails.at(i).name}] = status.volts.at(i);
        amperes[std::string{rails.at(i).name}] = status.amperes.at(i);
    }
    Summary summary;
    summary.add("power", status.power.rails);
    summary.add("firmware", status.power.firmware);
    summary.add("front_panel", status.power.front_panel);
    summary.add("bias", status.power.bias);
    summary.add("clocks", status.power.clocks);
    summary.add("triggering", status.power.triggering);
    summary.add("interlock", camera.hazard());
    summary.add("base_board", identity_text(status.base));
    summary.add("frame_fpga", status.power.firmware ? identity_text(status.frame) : std::string{});
    summary.add("volts", volts);
    summary.add("amperes", amperes);
    return summary;
}

}  // namespace

Summary run_camera(const Invocation& call) {
    const Settings& settings = call.settings;
    configure_epics_network(settings);
    OutsidePvs beamline{settings};
    CameraControl camera{settings, beamline, call.stop};
    if (call.input == "power-up") {
        camera.power_up({load_firmware(settings.required("firmware")),
                         {settings.required("timing"), Kind::timing},
                         {settings.required("fcric"), Kind::fcric},
                         Bias::load(settings.required("bias")),
                         settings.text("clock")});
    } else if (call.input == "power-down") {
        camera.power_down();
    } else if (call.input == "sensor-off") {
        camera.sensor_off();
    } else if (call.input == "sensor-on") {
        camera.load(Bias::load(settings.required("bias")));
        camera.sensor_on(/*bias=*/true, /*clocks=*/true);
    } else if (call.input == "load") {
        load(camera, settings);
    } else if (call.input != "status") {
        throw InputError{"camera takes status, power-up, power-down, sensor-off, load or sensor-on, not '{}'",
                         call.input.string()};
    }
    return describe(camera);
}

}  // namespace fccd
