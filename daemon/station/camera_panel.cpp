#include "daemon/station/camera_panel.h"

#include <algorithm>

#include "daemon/station/channel_table.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

constexpr auto watch_interval = 1s;
constexpr unsigned watches_per_monitor_reading = 5;
/// So that one bad sample, or a PV that reconnects, does not end a run.
constexpr unsigned unsafe_watches_allowed = 3;
constexpr std::array file_pvs{"cam1:FirmwarePath", "cam1:ClockPath", "cam1:FCRICPath", "cam1:BiasPath"};

std::vector<std::string> files_given(const Settings& settings) {
    std::vector<std::string> files;
    for (const char* name : {"firmware", "timing", "fcric", "bias"}) {
        if (!settings.text(name).empty()) {
            files.push_back(std::filesystem::absolute(settings.text(name)).string());
        }
    }
    return files;
}

std::string bias_pv(std::size_t line, std::string_view suffix) {
    return std::format("cam1:E:Bias{}-{}", bias_lines.at(line).name, suffix);
}

}  // namespace

CameraPanel::CameraPanel(Board& board, const DataRoot& root, const Settings& settings, Beamline& beamline,
                         const StopFlag& quit)
    : board_{board},
      root_{root},
      beamline_{beamline},
      camera_{settings.text("control").empty() ? nullptr
                                               : std::make_unique<CameraControl>(settings, beamline, quit)},
      trusted_files_{files_given(settings)},
      thread_{watch_interval, [this] { watch(); }} {
    add_actions();
    add_toggles();
    add_settings();
    thread_.call([] {});  // the first watch, so that the PVs start as the camera is
}

void CameraPanel::add_actions() {
    using Kind = CameraFile::Kind;
    add_action("cam1:Boot", [this]() -> Step {
        const PowerUpFiles files{load_firmware(file("cam1:FirmwarePath")),
                                 {file("cam1:ClockPath"), Kind::timing},
                                 {file("cam1:FCRICPath"), Kind::fcric},
                                 Bias::load(file("cam1:BiasPath")),
                                 board_.text("cam1:FClk")};
        return [this, files](CameraControl& camera) {
            camera.power_up(files);
            show_bias();
        };
    });
    add_action("cam1:FwUpload", [this]() -> Step {
        return [bytes = load_firmware(file("cam1:FirmwarePath"))](CameraControl& camera) {
            camera.load_firmware(bytes);
        };
    });
    for (const char* name : {"cam1:ClockUpload", "cam1:SendTiming"}) {
        add_action(name, [this]() -> Step {
            return [timing = CameraFile{file("cam1:ClockPath"), Kind::timing},
                    clock = board_.text("cam1:FClk")](CameraControl& camera) {
                camera.set_clock(clock);
                camera.load(timing);
            };
        });
    }
    for (const char* name : {"cam1:FCRICUpload", "cam1:SendFCRIC"}) {
        add_action(name, [this]() -> Step {
            return [fcric = CameraFile{file("cam1:FCRICPath"), Kind::fcric}](CameraControl& camera) {
                camera.load(fcric);
            };
        });
    }
    for (const char* name : {"cam1:BiasUpload", "cam1:SendBias"}) {
        add_action(name, [this]() -> Step {
            return [this, bias = Bias::load(file("cam1:BiasPath"))](CameraControl& camera) {
                camera.load(bias);
                show_bias();
            };
        });
    }
    add_action("cam1:Cmd:WBias-Cmd", [this]() -> Step {
        return [this](CameraControl& camera) {
            std::optional<Bias> bias = camera.loaded_bias();
            if (!bias) {
                throw InputError{"upload the sensor's bias file first, and then change single values"};
            }
            for (std::size_t line = 0; line < bias_lines.size(); ++line) {
                bias->set_volts(line, board_.real(bias_pv(line, "SP")));
            }
            camera.load(*bias);
            show_bias();
        };
    });
}

void CameraPanel::add_toggles() {
    const auto add = [this](std::string_view name, const Step& on_step, const Step& off_step) {
        board_.on_command(name, [=, this](bool on) {
            // Switching off is always allowed. A toggle that was refused goes back to how the camera is.
            start(name, on ? on_step : off_step, /*during_a_run=*/!on, [] {});
            board_.set_on(name, on);
        });
    };
    add("cam1:Power", &CameraControl::rails_on, &CameraControl::power_down);
    add("cam1:FPPower", &CameraControl::head_on, &CameraControl::head_off);
    add(
        "cam1:CameraPwr",
        [this](CameraControl& camera) {
            const std::size_t mode = board_.index("cam1:CameraPwrMode");
            camera.sensor_on(/*bias=*/mode >= 2, /*clocks=*/mode % 2 == 1);
        },
        &CameraControl::sensor_off);
}

void CameraPanel::add_settings() {
    add_setting("cam1:FCRICGain", &CameraControl::set_gain_range);
    add_setting("cam1:FCRICClamp", [](CameraControl& camera, std::size_t on) { camera.set_clamp(on != 0); });
    add_setting("cam1:FOTest", [](CameraControl& camera, std::size_t on) { camera.set_fibre_test(on != 0); });
    add_setting("cam1:Mux1",
                [](CameraControl& camera, std::size_t signal) { camera.set_monitor_output(0, signal); });
    add_setting("cam1:Mux2",
                [](CameraControl& camera, std::size_t signal) { camera.set_monitor_output(1, signal); });
    for (const char* name : file_pvs) {
        board_.on_write(name, [this](const Value& value) {
            if (const auto& path = std::get<std::string>(value);
                !std::ranges::contains(trusted_files_, path)) {
                std::ignore = root_.resolve(path);
            }
        });
    }
}

void CameraPanel::add_action(const std::string& name, std::function<Step()> make_step) {
    board_.on_command(name, [this, name, make_step = std::move(make_step)](bool on) {
        if (!on || board_.on(name)) {
            return;
        }
        require_camera();
        const Step step = make_step();
        board_.set_command(name, true);
        try {
            start(name, step, /*during_a_run=*/false, [this, name] { board_.set_command(name, false); });
        } catch (const InputError&) {
            board_.set_command(name, false);
            throw;
        }
    });
}

void CameraPanel::add_setting(std::string_view name, std::function<void(CameraControl&, std::size_t)> apply) {
    const Channel& channel = *std::ranges::find(board_.channels(), name, &Channel::name);
    board_.on_write(name, [this, &channel, apply = std::move(apply)](const Value& value) {
        require_camera();
        const Step step = [apply, index = channel.index_of(value)](CameraControl& camera) {
            apply(camera, index);
        };
        const std::scoped_lock lock{mutex_};
        deferred_[channel.name()] = step;
        if (!reserved_) {
            apply_deferred();
        }
    });
}

void CameraPanel::apply_deferred() {
    for (auto& [name, step] : std::exchange(deferred_, {})) {
        post(std::move(step), [this, name](const std::string& failure) {
            board_.announce(std::format("{} did not reach the camera: {}", name, failure), Alarm::major);
        });
    }
}

void CameraPanel::start(std::string_view name, Step step, bool during_a_run, std::function<void()> finished) {
    require_camera();
    const std::scoped_lock lock{mutex_};
    if (reserved_ && !during_a_run) {
        throw InputError{"{} has to wait until the acquisition has ended", name};
    }
    ++steps_under_way_;
    thread_.post([this, name = std::string{name}, step = std::move(step), finished = std::move(finished)] {
        try {
            step(*camera_);
            board_.announce(name + " is done");
        } catch (const std::exception& error) {
            board_.announce(std::format("{}: {}", name, error.what()), Alarm::major);
        }
        watch();
        {
            const std::scoped_lock inner{mutex_};
            --steps_under_way_;
        }
        finished();
    });
}

void CameraPanel::require_camera() const {
    if (!camera_) {
        throw InputError{"this daemon only receives. Start it with --control to let it control the camera"};
    }
}

std::filesystem::path CameraPanel::file(std::string_view pv) const {
    const std::string name = board_.text(pv);
    if (name.empty()) {
        throw InputError{"{} names no file", pv};
    }
    return std::ranges::contains(trusted_files_, name) ? std::filesystem::path{name} : root_.resolve(name);
}

void CameraPanel::reserve() {
    const std::scoped_lock lock{mutex_};
    if (steps_under_way_ > 0) {
        throw InputError{"the camera is being powered or loaded. Wait until that is done"};
    }
    reserved_ = true;
}

void CameraPanel::release() {
    const std::scoped_lock lock{mutex_};
    reserved_ = false;
    apply_deferred();
}

void CameraPanel::call(const Step& step) {
    if (camera_) {
        thread_.call([&] { step(*camera_); });
    }
}

void CameraPanel::post(Step step, std::function<void(const std::string&)> failed) {
    if (camera_) {
        thread_.post([this, step = std::move(step), failed = std::move(failed)] {
            try {
                step(*camera_);
            } catch (const std::exception& error) {
                failed(error.what());
            }
        });
    }
}

void CameraPanel::watch() {
    if (!camera_) {
        return;
    }
    const std::string hazard = camera_->hazard();
    board_.set("cam1:Interlock_RBV", hazard, hazard.empty() ? Alarm::none : Alarm::minor);
    try {
        PowerState power = camera_->power();
        // Where no PV watches the head, another program powered it, and it is left as it is.
        const bool watched = !beamline_.sensor_celsius().empty() && !beamline_.supply_volts().empty();
        unsafe_watches_ =
            watched && !hazard.empty() && (power.bias || power.clocks) ? unsafe_watches_ + 1 : 0;
        if (unsafe_watches_ > unsafe_watches_allowed) {
            board_.announce("the sensor is being switched off, to protect it: " + hazard, Alarm::major);
            camera_->head_off();
            power = camera_->power();
        }
        show_power(power);
        if (watches_++ % watches_per_monitor_reading == 0) {
            show_monitors(camera_->status());
        }
        board_.set_on("cam1:Connected_RBV", true);
    } catch (const Error& error) {
        if (board_.read("cam1:Connected_RBV").alarm == Alarm::none) {
            board_.announce(error.what(), Alarm::major);
        }
        board_.set_on("cam1:Connected_RBV", false, Alarm::major);
        for (const char* name : {"cam1:Power_RBV", "cam1:FPPower_RBV", "cam1:CameraPwr_RBV", "cam1:Bias_RBV",
                                 "cam1:Clocks_RBV"}) {
            board_.set_on(name, board_.on(name), Alarm::invalid);
        }
    }
}

void CameraPanel::show_power(const PowerState& power) {
    board_.set_on("cam1:Bias_RBV", power.bias);
    board_.set_on("cam1:Clocks_RBV", power.clocks);
    board_.set_on("cam1:FPGACfg_RBV", power.firmware);
    board_.set_command("cam1:CameraPwr", power.bias || power.clocks);
    board_.set_command("cam1:FPPower", power.front_panel);
    board_.set_command("cam1:Power", power.rails);
}

void CameraPanel::show_monitors(const CameraStatus& status) {
    board_.set_count("cam1:FPGAStatus_RBV", status.fpga_status);
    board_.set_count("cam1:DCMStatus_RBV", status.clock_status);
    for (std::size_t i = 0; i < identity_names.size(); ++i) {
        board_.set(std::format("cam1:B{}_RBV", identity_names.at(i)), static_cast<double>(status.base.at(i)));
        board_.set(std::format("cam1:F{}_RBV", identity_names.at(i)),
                   static_cast<double>(status.frame.at(i)));
    }
    for (std::size_t i = 0; i < rails.size(); ++i) {
        board_.set(std::format("cam1:E:{}-I", rails.at(i).name), status.volts.at(i));
        board_.set(std::format("cam1:I:{}-I", rails.at(i).name), status.amperes.at(i));
    }
}

void CameraPanel::show_bias() {
    const Bias found = camera_->read_bias();
    const Bias loaded = camera_->loaded_bias().value_or(found);
    for (std::size_t line = 0; line < bias_lines.size(); ++line) {
        board_.set(bias_pv(line, "SP"), loaded.volts(line));
        board_.set(bias_pv(line, "I"), found.volts(line));
    }
}

}  // namespace fccd
