#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fccd {

/// The camera's registers, and a witness of every step that could harm a sensor.
///
/// It uses the addresses as numbers, and none of the controller's code, so that the two check each other.
class CinModel {
public:
    struct Triggering {
        /// Tells one start from the next.
        std::uint64_t serial;
        /// 0 means until stopped.
        std::uint64_t frames;
        double exposure_s;
        double period_s;
        std::size_t gain_range;
    };

    explicit CinModel(bool powered);

    /// Takes one datagram. Returns the address and value to reply with, if it was a read.
    std::optional<std::array<std::uint16_t, 2>> write(std::uint16_t address, std::uint16_t value);
    void take_firmware(std::size_t bytes) { firmware_bytes_ += loading_firmware_ ? bytes : 0; }

    /// Set while exposures are triggered. An external trigger is played at the internal period.
    [[nodiscard]] const std::optional<Triggering>& triggering() const { return triggering_; }
    [[nodiscard]] const std::vector<std::string>& violations() const { return violations_; }
    /// Writes other than those that make up a read.
    [[nodiscard]] std::uint64_t changes() const { return changes_; }

    double celsius = -20;
    /// Empty if the supplies are not the emulator's.
    std::optional<bool> supplies_on;

private:
    static constexpr std::size_t bias_lines = 20;

    struct Dac {
        std::uint16_t value = 0;
        unsigned passes = 0;
    };

    [[nodiscard]] std::uint16_t read(std::uint16_t address);
    [[nodiscard]] std::uint16_t at(std::uint16_t address) const;
    [[nodiscard]] bool bias_on() const { return (at(0x8204) & 1U) != 0; }
    [[nodiscard]] bool sensor_on() const { return bias_on() || (at(0x8205) & 1U) != 0; }
    void forbid(bool happened, const char* what);
    void base_command(std::uint16_t command);
    void frame_command(std::uint16_t command);
    void check_frame_write(std::uint16_t address, std::uint16_t value);
    void lose_firmware();
    void start_triggering();

    std::map<std::uint16_t, std::uint16_t> registers_;
    std::uint16_t applied_power_ = 0;
    bool configured_ = false;
    bool loading_firmware_ = false;
    std::size_t firmware_bytes_ = 0;
    std::array<Dac, bias_lines> dacs_{};
    std::bitset<bias_lines> read_back_;
    std::size_t gain_range_ = 0;
    std::optional<Triggering> triggering_;
    std::uint64_t starts_ = 0;
    std::uint64_t changes_ = 0;
    std::vector<std::string> violations_;
};

}  // namespace fccd
