#include "tools/emulator/cin_model.h"

#include "processing/core/log.h"

namespace fccd {
namespace {

constexpr std::uint16_t main_rails = 0x1F;
constexpr std::uint16_t front_panel = 0x20;

/// The voltage monitors of a camera whose rails are on, and its identity.
const std::map<std::uint16_t, std::uint16_t>& fixed_registers() {
    static const std::map<std::uint16_t, std::uint16_t> values{
        {0x40, 480},   {0x41, 300},   {0x42, 21628},  {0x44, 21628}, {0x46, 16385},
        {0x4A, 15729}, {0x4C, 13108}, {0x4E, 21628},  {0x50, 16385}, {0x52, 11797},
        {0x54, 16385}, {0x56, 13108}, {0x5A, 16385},  {0x80, 1},     {0x8D, 0xE0},
        {0x8E, 1},     {0x8F, 1},     {0x808D, 0xE1}, {0x808E, 1},   {0x808F, 1}};
    return values;
}

}  // namespace

CinModel::CinModel(bool powered) {
    if (powered) {
        applied_power_ = main_rails | front_panel;
        configured_ = true;
        registers_ = {{0x30, applied_power_}, {0x8204, 1}, {0x8205, 1}};
    }
}

std::optional<std::array<std::uint16_t, 2>> CinModel::write(std::uint16_t address, std::uint16_t value) {
    if (address == 0x0001 && value == 0x0001) {
        return std::array{at(0x0002), read(at(0x0002))};
    }
    changes_ += address == 0x0002 ? 0 : 1;
    if (address == 0x0001) {
        base_command(value);
    } else if (address < 0x8000) {
        if (address == 0x36 && at(0x36) == 1 && value == 0 && loading_firmware_) {
            configured_ = firmware_bytes_ > 0 && (applied_power_ & main_rails) == main_rails;
            loading_firmware_ = false;
        }
        registers_[address] = value;
    } else if (configured_ && address == 0x8001) {
        frame_command(value);
    } else if (configured_) {
        check_frame_write(address, value);
        registers_[address] = value;
        if (address == 0x8051 && value != 0 && !triggering_) {
            start_triggering();
        } else if (at(0x8051) == 0 && (at(0x8205) & 2U) == 0) {
            triggering_.reset();
        }
    }
    return std::nullopt;
}

std::uint16_t CinModel::at(std::uint16_t address) const {
    const auto found = registers_.find(address);
    return found == registers_.end() ? 0 : found->second;
}

std::uint16_t CinModel::read(std::uint16_t address) {
    if (address >= 0x8000 && !configured_) {
        return 0;
    }
    if (address == 0x81) {
        return configured_ ? 0x8000 : 0;
    }
    if (const std::size_t line = (at(0x8200) - 0x30U) / 2; address == 0x8203 && line < bias_lines) {
        const bool settled = dacs_.at(line).passes >= 3 && (applied_power_ & front_panel) != 0;
        read_back_[line] = settled;
        return settled ? dacs_.at(line).value : 0;
    }
    const auto fixed = fixed_registers().find(address);
    if (fixed == fixed_registers().end()) {
        return at(address);
    }
    return address >= 0x4E && address < 0x80 && applied_power_ == 0 ? 0 : fixed->second;
}

void CinModel::forbid(bool happened, const char* what) {
    constexpr std::size_t most_kept = 1000;
    if (happened && violations_.size() < most_kept) {
        log::warning("the emulated camera was sent a forbidden step: {}", what);
        violations_.emplace_back(what);
    }
}

void CinModel::base_command(std::uint16_t command) {
    if (command == 0x41) {
        forbid(sensor_on(), "firmware loaded with bias or clocks on");
        lose_firmware();
        loading_firmware_ = true;
        firmware_bytes_ = 0;
    } else if (command == 0x21) {
        const std::uint16_t wanted = at(0x30);
        const bool head = (wanted & front_panel) != 0;
        const bool had_head = (applied_power_ & front_panel) != 0;
        forbid((applied_power_ & ~wanted) != 0 && sensor_on(), "power cut with bias or clocks on");
        forbid(head && (applied_power_ & wanted & main_rails) != main_rails,
               "front panel on without the main rails");
        forbid(head && !had_head && celsius > 0, "head powered while the sensor is warm");
        forbid(had_head && !head && supplies_on == true, "front panel off before the head's supplies");
        applied_power_ = wanted;
        if ((wanted & main_rails) != main_rails) {
            lose_firmware();
        }
    }
}

void CinModel::lose_firmware() {
    configured_ = false;
    registers_.erase(registers_.lower_bound(0x8000), registers_.end());
    dacs_ = {};
    read_back_.reset();
    gain_range_ = 0;
    triggering_.reset();
}

void CinModel::frame_command(std::uint16_t command) {
    if (command == 0x0100) {
        start_triggering();
    } else if (command == 0x0103) {
        forbid(sensor_on(), "timing loaded with bias or clocks on");
    } else if (const std::size_t line = at(0x8200) / 2; command == 0x0102 && line < bias_lines) {
        forbid(sensor_on() || triggering_, "bias values changed with bias, clocks or triggers on");
        Dac& dac = dacs_.at(line);
        dac = {at(0x8201), dac.value == at(0x8201) ? dac.passes + 1 : 1};
        read_back_.reset(line);
    } else if (command == 0x0105 && at(0x821D) == 0xA000 && at(0x821E) == 0x86) {
        gain_range_ = at(0x821F) < 2 ? 0 : 1 + at(0x821F) % 2;
    }
}

void CinModel::check_frame_write(std::uint16_t address, std::uint16_t value) {
    const bool on = (value & 1U) != 0;
    const bool was_on = (at(address) & 1U) != 0;
    forbid(address == 0x8105 && on && sensor_on(), "fCRIC file loaded with bias or clocks on");
    forbid(address == 0x8205 && was_on && !on && bias_on(), "clocks off before bias");
    if (address == 0x8204 && on && !was_on) {
        forbid(celsius > 0, "bias on while the sensor is warm");
        forbid(!read_back_.all(), "bias on with values that were not read back");
        forbid((applied_power_ & front_panel) == 0 || supplies_on == false,
               "bias on without the head's power");
    }
}

void CinModel::start_triggering() {
    const auto pair = [this](std::uint16_t high) { return at(high) * 65536.0 + at(high + 1); };
    const bool keeps_on = at(0x8051) != 0 || (at(0x8205) & 2U) != 0;
    triggering_ = {++starts_, keeps_on ? at(0x820C) : 1U, pair(0x8206) * 10e-6, pair(0x8208) * 1e-3,
                   gain_range_};
}

}  // namespace fccd
