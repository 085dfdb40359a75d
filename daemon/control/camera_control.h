#pragma once

#include <chrono>
#include <optional>

#include "daemon/control/beamline.h"
#include "daemon/control/camera_file.h"
#include "daemon/control/camera_status.h"
#include "processing/core/stage.h"

namespace fccd {

/// All that a power-up sends. It is read and checked before the first register is written.
struct PowerUpFiles {
    std::string firmware;
    CameraFile timing;
    CameraFile fcric;
    Bias bias;
    /// One of the choices of the parameter "clock".
    std::string clock;
};

struct Exposures {
    using Seconds = std::chrono::duration<double>;

    Seconds exposure{};
    Seconds period{};
    /// 0 means until stopped, as does a number too large for the camera's register.
    std::uint64_t count = 0;
    /// 0 is the internal trigger, 1 and 2 the front inputs, and 3 either.
    reg::Word trigger_source = 0;
    /// The sensor is exposed while the last frame is read, so the exposure is the period.
    bool frame_store = false;

    [[nodiscard]] bool ends_by_itself() const { return count > 0 && count <= 0xFFFF; }
};

/// Every procedure that changes the camera, and so the one place where the sensor's interlocks stand:
///
///  - nothing is loaded while bias or clocks are on, or while their state cannot be read;
///  - bias values are not changed while the camera is triggering either;
///  - the front panel needs the main rails, and a sensor that is known to be cold;
///  - bias needs that too, and supplies in range, and values that were read back;
///  - whatever is switched off, bias goes first and clocks next.
///
/// A refusal is an InputError. One thread uses it.
class CameraControl {
public:
    /// Takes "control", "camera", "exposure_tick" and "wait_scale" from the settings. `stop` ends a power-up.
    CameraControl(const Settings& settings, Beamline& beamline, const StopFlag& stop);

    [[nodiscard]] CameraStatus status() { return CameraStatus::read(link_); }
    [[nodiscard]] PowerState power() { return PowerState::read(link_); }

    /// From any state. If a step fails, it powers down again.
    void power_up(const PowerUpFiles& files);
    void power_down();

    // The steps of those two.
    void rails_on();
    void load_firmware(std::string_view bytes);
    void set_clock(std::string_view name);
    void load(const CameraFile& timing_or_fcric);
    void load(const Bias& bias);
    void head_on();
    void head_off();
    void sensor_on(bool bias, bool clocks);
    void sensor_off();

    [[nodiscard]] Bias read_bias();
    /// What was last loaded and read back by this program.
    [[nodiscard]] const std::optional<Bias>& loaded_bias() const { return loaded_bias_; }

    /// Why the sensor may not have bias at present. Empty if it may.
    [[nodiscard]] std::string hazard() const;

    /// As the camera's registers can hold them.
    [[nodiscard]] Exposures rounded(Exposures exposures) const;
    /// Sets the exposure and the period. Throws if the camera has no firmware.
    void arm(const Exposures& exposures);
    void trigger(const Exposures& exposures);
    /// Returns whether the camera was triggering.
    bool stop_triggers();

    /// 0 lets each pixel choose, and 1 and 2 force the coarser ranges.
    void set_gain_range(std::size_t range);
    void set_clamp(bool on);
    void set_fibre_test(bool on);
    void set_monitor_output(std::size_t output, std::size_t signal);

private:
    void require_sensor_off(std::string_view what);
    void require_firmware();
    void require_cold() const;
    [[nodiscard]] std::string temperature_hazard() const;
    [[nodiscard]] std::string supply_hazard() const;

    void apply_power(reg::Word bits);
    void change_bits(reg::Word address, reg::Word mask, reg::Word bits);
    void write_pair(reg::Word high_address, std::uint32_t value);
    void send(const std::vector<RegisterWrite>& writes);
    void send_fcric(reg::Word target, reg::Word address, reg::Word value);
    void wait(std::chrono::duration<double> time) const;
    /// As `wait`, but throws if a stop was asked for. Only on the way up.
    void settle(std::chrono::duration<double> time) const;

    RegisterLink link_;
    std::optional<std::uint32_t> fabric_address_;
    Exposures::Seconds exposure_tick_;
    double wait_scale_;
    Beamline& beamline_;
    const StopFlag& stop_;
    std::optional<Bias> loaded_bias_;
};

}  // namespace fccd
