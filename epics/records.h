#pragma once

#include <array>
#include <span>
#include <string>

#include "daemon/station/station.h"

namespace fccd {

/// The names of the two device supports in record_link.h.
inline constexpr const char* setpoint_support = "devFccdSetpoint";
inline constexpr const char* waiter_support = "devFccdWaiter";

inline constexpr std::size_t long_text_bytes = 256;
/// These blocks serve their snapshots in a waveform called ArrayData.
inline constexpr std::array<std::string_view, 2> waveform_blocks{"image1:", "View1:"};

/// The hidden record that holds up a put-completion on a setpoint.
[[nodiscard]] std::string waiter_name(const Channel& channel);

/// The record that holds a channel's reading and its alarm. Empty if only its setpoint does.
[[nodiscard]] std::string reading_name(const Channel& channel);
/// The record that holds the length of an array's rows.
[[nodiscard]] std::string columns_name(const Channel& channel);

/// An EPICS database with the records of every channel. Throws InputError if `prefix` cannot start a name.
[[nodiscard]] std::string database_text(std::span<const Channel> channels, const std::string& prefix);
[[nodiscard]] std::string device_definitions();

}  // namespace fccd
