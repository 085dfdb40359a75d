#include "daemon/control/camera_control.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "daemon/wire/packet.h"
#include "processing/core/log.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

constexpr int firmware_attempts = 5;
constexpr std::size_t firmware_piece_bytes = 128;
constexpr int bias_attempts = 10;
/// The converters are chained, and read back right only after this many passes.
constexpr int bias_passes = 3;
constexpr std::array supply_nominal_volts{4.0, 15.0, 30.0};
constexpr int supply_wait_s = 60;

struct Clock {
    std::string_view name;
    /// Selects a fixed clock. If it is 0, `program` holds the six registers of the synthesiser.
    reg::Word selector;
    std::array<reg::Word, 6> program;
};

constexpr auto known_clocks =
    std::to_array<Clock>({{"125 MHz", 0xB000, {}},
                          {"200 MHz", 0x7000, {}},
                          {"250 MHz", 0x3000, {}},
                          {"125 MHz Cust", 0, {0x02, 0x42, 0xBC, 0x19, 0x6D, 0x8F}},
                          {"200 MHz Cust", 0, {0x60, 0xC3, 0x10, 0x23, 0x7D, 0xED}}});

const Clock& clock_named(std::string_view name) {
    const auto* const clock = std::ranges::find(known_clocks, name, &Clock::name);
    if (clock == known_clocks.end()) {
        throw InputError{"the settings of the clock '{}' are not published. Choose the fixed one", name};
    }
    return *clock;
}

void refuse_if(const std::string& hazard) {
    if (!hazard.empty()) {
        throw InputError{"refused, to protect the sensor: {}", hazard};
    }
}

std::uint32_t counts_of(Exposures::Seconds time, Exposures::Seconds tick) {
    return static_cast<std::uint32_t>(std::clamp(std::round(time / tick), 1.0, double{UINT32_MAX}));
}

}  // namespace

CameraControl::CameraControl(const Settings& settings, Beamline& beamline, const StopFlag& stop)
    : link_{Endpoint::parse(settings.required("control"), "--control", reg::control_port)},
      exposure_tick_{settings.real("exposure_tick") * 1us},
      wait_scale_{settings.real("wait_scale")},
      beamline_{beamline},
      stop_{stop} {
    if (wait_scale_ < 1 && !Endpoint::parse(settings.text("control"), "--control", 0).is_loopback()) {
        throw InputError{
            "--wait-scale under 1 is for an emulator on loopback. A camera needs its full waits"};
    }
    if (!settings.text("camera").empty()) {
        fabric_address_ = Endpoint::parse(settings.text("camera"), "--camera", camera_data_port).address;
    }
}

void CameraControl::power_up(const PowerUpFiles& files) {
    std::ignore = clock_named(files.clock);
    require_cold();  // now, so that the user does not find out a minute later
    if (beamline_.supply_volts().empty()) {
        refuse_if(supply_hazard());
    }
    power_down();
    try {
        rails_on();
        load_firmware(files.firmware);
        set_clock(files.clock);
        load(files.timing);
        head_on();
        load(files.fcric);
        settle(5s);
        load(files.bias);
        sensor_on(/*bias=*/true, /*clocks=*/true);
    } catch (const Error& error) {
        log::warning("powering down again, since {}", error.what());
        power_down();
        throw;
    }
}

void CameraControl::power_down() {
    head_off();
    log::info("camera: main rails off");
    apply_power(0);
    loaded_bias_.reset();
}

void CameraControl::rails_on() {
    if (!power().rails) {
        log::info("camera: main rails on");
        apply_power(reg::power_first_rails);
        apply_power(reg::power_rails);
        settle(2s);
    }
}

void CameraControl::load_firmware(std::string_view bytes) {
    require_sensor_off("firmware");
    if (!power().rails) {
        throw InputError{"firmware needs the main rails. Switch the power on first"};
    }
    loaded_bias_.reset();
    for (int attempt = 0; attempt < firmware_attempts; ++attempt) {
        log::info("camera: loading firmware");
        link_.send(reg::command, reg::command_load_firmware);
        settle(1s);
        for (std::size_t at = 0; at < bytes.size() && !stop_; at += firmware_piece_bytes) {
            link_.send_firmware(bytes.substr(at, firmware_piece_bytes));
        }
        for (const reg::Word reset : {1, 0}) {
            settle(1s);
            link_.write(reg::fpga_reset, reset);
        }
        settle(1s);
        if (!power().firmware) {
            continue;
        }
        if (const auto address = fabric_address_) {
            link_.write(reg::fabric_address_low, static_cast<reg::Word>(*address));
            link_.write(reg::fabric_address_high, static_cast<reg::Word>(*address >> 16U));
        }
        return;
    }
    throw Error{"the frame FPGA is not configured after {} uploads. Check the firmware file",
                firmware_attempts};
}

void CameraControl::set_clock(std::string_view name) {
    const Clock& clock = clock_named(name);
    require_sensor_off("another clock");
    require_firmware();
    if (clock.selector != 0) {
        link_.send(reg::clock_data, clock.selector);
        return;
    }
    const auto transfer = [this](unsigned address, unsigned value) {
        link_.send(reg::clock_address, static_cast<reg::Word>(0xB000 | address));
        link_.send(reg::clock_data, static_cast<reg::Word>(0xF000 | value));
        link_.send(reg::frame_command, reg::command_clock_transfer);
        wait(10ms);
    };
    transfer(0x89, 0x10);  // freeze the oscillator
    for (unsigned address = 7; const reg::Word value : clock.program) {
        transfer(address++, value);
    }
    transfer(0x89, 0x00);
    transfer(0x87, 0x40);  // take the new frequency
}

void CameraControl::load(const CameraFile& timing_or_fcric) {
    require_sensor_off("a file");
    require_firmware();
    log::info("camera: loading {} registers", timing_or_fcric.writes().size());
    send(timing_or_fcric.writes());
}

void CameraControl::load(const Bias& bias) {
    require_sensor_off("bias values");
    require_firmware();
    if (power().triggering) {
        refuse_if("bias values cannot be loaded while the camera is triggering. Stop it first");
    }
    loaded_bias_.reset();
    log::info("camera: loading bias values");
    for (int attempt = 0; attempt < bias_attempts; ++attempt) {
        for (int pass = 0; pass < bias_passes; ++pass) {
            send(bias.writes());
        }
        if (bias.agrees_with(read_bias())) {
            loaded_bias_ = bias;
            return;
        }
    }
    power_down();
    throw Error{
        "the bias values do not read back after {} attempts, so the camera was powered down. Check the "
        "head's cable",
        bias_attempts};
}

void CameraControl::head_on() {
    if (!power().rails) {
        refuse_if("the front panel needs the main rails. Switch the power on first");
    }
    require_cold();
    log::info("camera: front panel and head supplies on");
    apply_power(reg::power_rails | reg::power_front_panel);
    try {
        settle(2s);
        beamline_.switch_supplies(true);
        settle(3s);
        for (int second = 0; second < supply_wait_s && !supply_hazard().empty(); ++second) {
            if (second == 0) {
                log::info("camera: waiting for the head's supplies");
            }
            settle(1s);
        }
        refuse_if(hazard());
    } catch (const Error&) {
        head_off();
        throw;
    }
}

void CameraControl::head_off() {
    sensor_off();
    wait(1s);
    try {
        beamline_.switch_supplies(false);
    } catch (const Error& error) {
        log::warning("{}. Switch the head's supplies off by hand", error.what());
    }
    if (const PowerState state = power(); state.front_panel) {
        log::info("camera: front panel off");
        apply_power(state.rails ? reg::power_rails : 0);
        loaded_bias_.reset();
        wait(2s);
    }
}

void CameraControl::sensor_on(bool bias, bool clocks) {
    const PowerState state = power();
    if (!state.firmware || !state.front_panel) {
        refuse_if("bias and clocks need firmware and the front panel. Power up first");
    }
    if (const std::optional<Bias> loaded = loaded_bias_; !loaded || !loaded->agrees_with(read_bias())) {
        refuse_if("the bias values have not been loaded and read back. Upload the bias file first");
    }
    refuse_if(hazard());
    log::info("camera: bias {}, clocks {}", bias ? "on" : "off", clocks ? "on" : "off");
    try {
        change_bits(reg::bias, reg::bias_on, bias ? reg::bias_on : 0);
        change_bits(reg::clocks, reg::clocks_on, clocks ? reg::clocks_on : 0);
        settle(5s);
        refuse_if(hazard());
    } catch (const Error&) {
        sensor_off();
        throw;
    }
}

void CameraControl::sensor_off() {
    if (const PowerState state = power(); state.bias || state.clocks || state.triggering) {
        log::info("camera: triggers, bias and clocks off");
        stop_triggers();
        change_bits(reg::bias, reg::bias_on, 0);
        change_bits(reg::clocks, reg::clocks_on, 0);
    }
}

Bias CameraControl::read_bias() {
    Bias bias;
    for (reg::Word place = reg::bias_read_back_at; reg::Word& code : bias.codes) {
        link_.write(reg::memory_address, place);
        code = link_.read(reg::bias_read_back) & Bias::code_mask;
        place += 2;
    }
    return bias;
}

std::string CameraControl::hazard() const {
    const std::string temperature = temperature_hazard();
    return temperature.empty() ? supply_hazard() : temperature;
}

std::string CameraControl::temperature_hazard() const {
    const Beamline::Readings readings = beamline_.sensor_celsius();
    if (readings.empty()) {
        return "the sensor's temperature is unknown. Name its PVs with --temperature-pvs";
    }
    for (const std::optional<double>& celsius : readings) {
        if (!celsius) {
            return "a temperature PV gives no valid value";
        }
        if (*celsius > 0) {
            return std::format("the sensor is at {:.1f} C, and must be cooled to 0 C or below", *celsius);
        }
    }
    return {};
}

std::string CameraControl::supply_hazard() const {
    const Beamline::Readings readings = beamline_.supply_volts();
    if (readings.size() != supply_nominal_volts.size()) {
        return "the head's supplies are unknown. Name the PVs of the 4, 15 and 30 V ones with --supply-pvs";
    }
    for (std::size_t i = 0; const std::optional<double>& volts : readings) {
        const double nominal = supply_nominal_volts.at(i++);
        if (!volts) {
            return std::format("the PV of the {} V supply gives no valid value", nominal);
        }
        if (std::abs(std::abs(*volts) / nominal - 1) > 0.05) {
            return std::format("the {} V supply is at {:.2f} V", nominal, *volts);
        }
    }
    return {};
}

void CameraControl::require_cold() const {
    refuse_if(temperature_hazard());
}

void CameraControl::require_sensor_off(std::string_view what) {
    if (const PowerState state = power(); state.bias || state.clocks) {
        refuse_if(
            std::format("{} cannot be loaded while bias or clocks are on. Switch them off first", what));
    }
}

void CameraControl::require_firmware() {
    if ((link_.read(reg::fpga_status) & reg::fpga_configured) == 0) {
        throw InputError{"the camera has no firmware. Power it up first"};
    }
}

Exposures CameraControl::rounded(Exposures exposures) const {
    const bool period_exposes = exposures.frame_store && exposures.trigger_source == 0;
    exposures.period = counts_of(period_exposes ? exposures.exposure : exposures.period, 1ms) * 1ms;
    exposures.exposure =
        period_exposes ? exposures.period : counts_of(exposures.exposure, exposure_tick_) * exposure_tick_;
    return exposures;
}

void CameraControl::arm(const Exposures& exposures) {
    require_firmware();
    write_pair(reg::exposure, exposures.frame_store ? 0 : counts_of(exposures.exposure, exposure_tick_));
    write_pair(reg::period_ms, counts_of(exposures.period, 1ms));
    link_.write(reg::exposures, exposures.ends_by_itself() ? static_cast<reg::Word>(exposures.count) : 0);
}

void CameraControl::trigger(const Exposures& exposures) {
    if (exposures.trigger_source != 0) {
        link_.write(reg::trigger_source, exposures.trigger_source);
        return;
    }
    change_bits(reg::clocks, reg::keep_triggering, reg::keep_triggering);
    link_.send(reg::frame_command, reg::command_trigger);
}

bool CameraControl::stop_triggers() {
    require_firmware();
    const reg::Word clocks = link_.read(reg::clocks);
    const bool internal = (clocks & reg::keep_triggering) != 0;
    if (internal) {
        link_.write(reg::clocks, clocks & ~reg::keep_triggering);
    }
    const bool external = link_.read(reg::trigger_source) != 0;
    if (external) {
        link_.write(reg::trigger_source, 0);
    }
    return internal || external;
}

void CameraControl::set_gain_range(std::size_t range) {
    send_fcric(reg::target_fcrics, reg::fcric_gain, std::array<reg::Word, 3>{0, 2, 3}.at(range));
}

void CameraControl::set_clamp(bool on) {
    // For each register: its value without the clamp, and with it.
    constexpr auto settings = std::to_array<std::array<reg::Word, 3>>({{0x48, 0xC7, 0x01},
                                                                       {0x49, 0x4C, 0xFF},
                                                                       {0x50, 0xB4, 0x01},
                                                                       {0x51, 0x02, 0xFF},
                                                                       {0x58, 0x01, 0xFF},
                                                                       {0x59, 0x4C, 0x01},
                                                                       {0x5A, 0x64, 0xFF},
                                                                       {0x5B, 0x5B, 0x01}});
    for (const auto& [address, unclamped, clamped] : settings) {
        send_fcric(reg::target_fcrics, address, on ? clamped : unclamped);
    }
}

void CameraControl::set_fibre_test(bool on) {
    send_fcric(reg::target_fibre_module, 0, on ? 1 : 0);
    wait(20ms);
    for (const reg::Word link : {0, 1, 2}) {
        link_.write(reg::link_masks + link, on ? 0 : 0xFFFF);
    }
}

void CameraControl::set_monitor_output(std::size_t output, std::size_t signal) {
    require_firmware();
    change_bits(reg::monitor_mux, static_cast<reg::Word>(0xFU << (4 * output)),
                static_cast<reg::Word>(signal << (4 * output)));
}

void CameraControl::apply_power(reg::Word bits) {
    link_.write(reg::power, bits);
    // Twice, since nothing shows whether a command arrived, and this one does no harm when repeated.
    link_.send(reg::command, reg::command_apply_power);
    link_.send(reg::command, reg::command_apply_power);
}

void CameraControl::change_bits(reg::Word address, reg::Word mask, reg::Word bits) {
    link_.write(address, (link_.read(address) & ~mask) | bits);
}

void CameraControl::write_pair(reg::Word high_address, std::uint32_t value) {
    link_.write(high_address, static_cast<reg::Word>(value >> 16U));
    link_.write(high_address + 1, static_cast<reg::Word>(value));
}

void CameraControl::send(const std::vector<RegisterWrite>& writes) {
    for (const auto& [address, value] : writes) {
        if (address < reg::memory_address) {
            link_.send(address, value);  // commands and resets, which do not read back
        } else {
            link_.write(address, value);
        }
        wait(1ms);
    }
}

void CameraControl::send_fcric(reg::Word target, reg::Word address, reg::Word value) {
    require_firmware();
    send({{reg::fcric_target, target},
          {reg::fcric_register, address},
          {reg::fcric_value, value},
          {reg::frame_command, reg::command_send_fcric}});
}

void CameraControl::wait(std::chrono::duration<double> time) const {
    std::this_thread::sleep_for(time * wait_scale_);
}

void CameraControl::settle(std::chrono::duration<double> time) const {
    wait(time);
    if (stop_) {
        throw Error{"the power-up was stopped on request"};
    }
}

}  // namespace fccd
