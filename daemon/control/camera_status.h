#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "daemon/control/register_link.h"

namespace fccd {

struct PowerState {
    bool rails = false;
    bool front_panel = false;
    bool firmware = false;
    // Without firmware, these are off.
    bool bias = false;
    bool clocks = false;
    bool triggering = false;

    [[nodiscard]] static PowerState read(RegisterLink& link);
};

struct Rail {
    std::string_view name;
    /// Of the voltage. The current is at the next.
    reg::Word address;
    double volts_per_count;
};

inline constexpr auto rails = std::to_array<Rail>({{"Bus12v", 0x40, 0.025},
                                                   {"Mgmt3v3", 0x42, 0.00015258},
                                                   {"S3E", 0x44, 0.00015258},
                                                   {"Mgmt2v5", 0x46, 0.00015258},
                                                   {"Mgmt1v2", 0x4A, 0.00007629},
                                                   {"Enet", 0x4C, 0.00007629},
                                                   {"Gen3v3", 0x4E, 0.00015258},
                                                   {"Gen2v5", 0x50, 0.00015258},
                                                   {"0v9", 0x52, 0.00007629},
                                                   {"2v5", 0x54, 0.00015258},
                                                   {"1v0", 0x56, 0.00007629},
                                                   {"FP", 0x5A, 0.00030516}});

/// All that can be read without changing anything.
struct CameraStatus {
    /// Board id, serial number and FPGA version.
    using Identity = std::array<reg::Word, 3>;

    PowerState power;
    Identity base{};
    Identity frame{};
    reg::Word fpga_status = 0;
    reg::Word clock_status = 0;
    std::array<double, rails.size()> volts{};
    std::array<double, rails.size()> amperes{};

    [[nodiscard]] static CameraStatus read(RegisterLink& link);
};

}  // namespace fccd
