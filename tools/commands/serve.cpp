#include "daemon/station/serve.h"

#include <csignal>

#include "epics/ioc.h"
#include "epics/network.h"
#include "epics/outside_pvs.h"
#include "tools/commands/commands.h"
#include "tools/emulator/cin_server.h"
#include "tools/viewer_module.h"

namespace fccd {
namespace {

std::unique_ptr<CinServer> start_emulator(const Settings& serve_settings) {
    if (serve_settings.given("control") || serve_settings.given("camera")) {
        throw InputError{"--emulate brings its own camera. Leave out --control and --camera"};
    }
    Settings settings{"emulate"};
    settings.set("geometry", "960x960");
    settings.set("powered", "true");
    for (const auto& [name, value] : serve_settings.values()) {
        if (serve_settings.given(name) && settings.find(name) != nullptr) {
            settings.set(name, to_text(value));
        }
    }
    return std::make_unique<CinServer>(settings, Endpoint::parse("127.0.0.1:0", ""));
}

/// Points every rank at the sink rank's emulator.
void use_emulator(MPIFCCD& engine, const CinServer* emulator, Settings& settings) {
    std::vector<Endpoint> addresses;
    if (emulator != nullptr) {
        addresses = {emulator->control_address(), emulator->data_address()};
    }
    engine.broadcast(addresses);
    settings.set("control", addresses.at(0).text());
    settings.set("camera", addresses.at(1).text());
    for (const auto& [name, text] : {std::pair{"listen", "127.0.0.1:0"}, {"wait_scale", "0.01"}}) {
        if (!settings.given(name)) {
            settings.set(name, text);
        }
    }
}

/// The emulator's head and shutter, with the real PVs that are to be saved.
class EmulatedBeamline : public OutsidePvs {
public:
    EmulatedBeamline(const Settings& settings, CinServer& emulator)
        : OutsidePvs{settings}, emulator_{emulator} {}

    [[nodiscard]] Readings sensor_celsius() const override { return emulator_.sensor_celsius(); }
    [[nodiscard]] Readings supply_volts() const override { return emulator_.supply_volts(); }
    void switch_supplies(bool on) override { emulator_.switch_supplies(on); }
    void shut_out_light(bool shut) override { emulator_.shut_out_light(shut); }

private:
    CinServer& emulator_;
};

/// What serves the station to its clients.
class FrontEnds {
public:
    FrontEnds(Station& station, const Settings& settings, std::optional<gui::DisplayFigures>& figures)
        : figures_{figures} {
        // The viewer first, as it may find that there is no display.
        if (settings.flag("gui")) {
            viewer_ = open_viewer(
                gui::ViewerOptions{&station, settings.text("prefix"), [] { std::raise(SIGTERM); }});
        }
        ioc_.emplace(station, settings);
    }
    ~FrontEnds() {
        if (viewer_) {
            figures_ = viewer_->finish();
        }
    }
    FrontEnds(const FrontEnds&) = delete;
    FrontEnds& operator=(const FrontEnds&) = delete;

private:
    std::optional<gui::DisplayFigures>& figures_;
    std::unique_ptr<gui::Viewer> viewer_;
    std::optional<Ioc> ioc_;
};

}  // namespace

Summary run_serve(const Invocation& call) {
    Settings settings = call.settings;
    std::unique_ptr<CinServer> emulator;
    std::unique_ptr<Beamline> beamline;
    call.engine.together([&] {
        if (!call.engine.runs_sink()) {
            return;
        }
        configure_epics_network(settings);
        if (settings.flag("emulate")) {
            emulator = start_emulator(settings);
            beamline = std::make_unique<EmulatedBeamline>(settings, *emulator);
        } else {
            beamline = std::make_unique<OutsidePvs>(settings);
        }
    });
    if (settings.flag("emulate")) {
        use_emulator(call.engine, emulator.get(), settings);
    } else if (settings.given("control") && !settings.given("camera")) {
        throw InputError{"--control needs --camera as well, the camera's address on the data network"};
    }

    std::optional<gui::DisplayFigures> figures;
    const auto open_front_end = [&](Station& station) {
        if (emulator) {
            emulator->follow_geometry(
                [&station] { return Geometry::parse(to_text(station.read("Status1:Geometry_RBV").value)); });
        }
        return std::make_shared<FrontEnds>(station, settings, figures);
    };
    const Counters books = serve(call.engine, settings, beamline.get(), open_front_end, call.stop);

    Summary summary;
    if (call.engine.runs_sink()) {
        summary.add(books);
    }
    if (figures) {
        add_display_figures(summary, *figures);
    }
    if (emulator) {
        summary.add("violations", emulator->violations());
    }
    return summary;
}

}  // namespace fccd
