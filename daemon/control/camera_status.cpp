#include "daemon/control/camera_status.h"

#include <cstdlib>

namespace fccd {
namespace {

CameraStatus::Identity read_identity(RegisterLink& link, reg::Word first) {
    return {link.read(first), link.read(first + 1), link.read(first + 2)};
}

}  // namespace

PowerState PowerState::read(RegisterLink& link) {
    const reg::Word power = link.read(reg::power);
    PowerState state{.rails = (power & reg::power_rails) == reg::power_rails,
                     .front_panel = (power & reg::power_front_panel) != 0,
                     .firmware = (link.read(reg::fpga_status) & reg::fpga_configured) != 0};
    if (state.firmware) {
        const reg::Word clocks = link.read(reg::clocks);
        state.bias = (link.read(reg::bias) & reg::bias_on) != 0;
        state.clocks = (clocks & reg::clocks_on) != 0;
        state.triggering = (clocks & reg::keep_triggering) != 0 || link.read(reg::trigger_source) != 0;
    }
    return state;
}

CameraStatus CameraStatus::read(RegisterLink& link) {
    constexpr double bus_amperes_per_count = 0.00667;
    constexpr double amperes_per_count = 0.0001587;
    CameraStatus status{.power = PowerState::read(link),
                        .base = read_identity(link, reg::base_identity),
                        .fpga_status = link.read(reg::fpga_status),
                        .clock_status = link.read(reg::clock_status)};
    if (status.power.firmware) {
        status.frame = read_identity(link, reg::frame_identity);
    }
    for (std::size_t i = 0; i < rails.size(); ++i) {
        const reg::Word current = link.read(rails.at(i).address + 1);
        status.volts.at(i) = link.read(rails.at(i).address) * rails.at(i).volts_per_count;
        status.amperes.at(i) = i == 0 ? current * bus_amperes_per_count
                                      : std::abs(static_cast<std::int16_t>(current)) * amperes_per_count;
    }
    return status;
}

}  // namespace fccd
