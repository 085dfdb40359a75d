#pragma once

#include <cstdint>

/// The camera's registers. Those from 0x8000 up are in the frame FPGA, and need its firmware.
namespace fccd::reg {

using Word = std::uint16_t;

inline constexpr std::uint16_t control_port = 49200;
inline constexpr std::uint16_t firmware_port_offset = 2;
inline constexpr std::uint16_t data_port_offset = 3;

inline constexpr Word command = 0x0001;
inline constexpr Word command_read = 0x0001;
inline constexpr Word command_apply_power = 0x0021;
inline constexpr Word command_load_firmware = 0x0041;
inline constexpr Word to_read = 0x0002;

inline constexpr Word power = 0x0030;
inline constexpr Word power_first_rails = 0x000F;
inline constexpr Word power_rails = 0x001F;
inline constexpr Word power_front_panel = 0x0020;

inline constexpr Word fpga_reset = 0x0036;
inline constexpr Word clock_status = 0x0080;
inline constexpr Word fpga_status = 0x0081;
inline constexpr Word fpga_configured = 0x8000;
/// Board id, serial number and FPGA version follow each other.
inline constexpr Word base_identity = 0x008D;
inline constexpr Word frame_identity = 0x808D;

inline constexpr Word frame_command = 0x8001;
inline constexpr Word command_clock_transfer = 0x0012;
inline constexpr Word command_trigger = 0x0100;
inline constexpr Word command_commit_bias = 0x0102;
inline constexpr Word command_commit_timing = 0x0103;
inline constexpr Word command_send_fcric = 0x0105;

inline constexpr Word fabric_address_low = 0x8013;
inline constexpr Word fabric_address_high = 0x8014;
inline constexpr Word clock_address = 0x8040;
inline constexpr Word clock_data = 0x8041;
inline constexpr Word monitor_mux = 0x8050;
inline constexpr Word trigger_source = 0x8051;
inline constexpr Word fcric_reset = 0x8105;
inline constexpr Word full_frame = 0x8106;

inline constexpr Word memory_address = 0x8200;
inline constexpr Word memory_data = 0x8201;
inline constexpr Word bias_read_back = 0x8203;
/// The memory address from which the bias values are read back.
inline constexpr Word bias_read_back_at = 0x0030;

inline constexpr Word bias = 0x8204;
inline constexpr Word bias_on = 0x0001;
inline constexpr Word clocks = 0x8205;
inline constexpr Word clocks_on = 0x0001;
inline constexpr Word keep_triggering = 0x0002;

// The high word, with the low one after it.
inline constexpr Word exposure = 0x8206;
inline constexpr Word period_ms = 0x8208;
inline constexpr Word exposures = 0x820C;

/// The first of three.
inline constexpr Word link_masks = 0x8211;
inline constexpr Word fcric_target = 0x821D;
inline constexpr Word target_fcrics = 0xA000;
inline constexpr Word target_fibre_module = 0x9E00;
inline constexpr Word fcric_register = 0x821E;
inline constexpr Word fcric_gain = 0x0086;
inline constexpr Word fcric_value = 0x821F;

}  // namespace fccd::reg
