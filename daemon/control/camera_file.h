#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/control/registers.h"

namespace fccd {

struct RegisterWrite {
    reg::Word address;
    reg::Word value;
};

/// A list of register writes that is known to touch only the registers of its kind.
class CameraFile {
public:
    enum class Kind : std::uint8_t { timing, bias, fcric };

    /// Throws InputError, naming the line, for anything else. Nothing in a file says for certain what kind
    /// it is, and a wrong one could switch the bias on.
    CameraFile(const std::filesystem::path& path, Kind kind);

    [[nodiscard]] const std::vector<RegisterWrite>& writes() const { return writes_; }

private:
    std::vector<RegisterWrite> writes_;
};

struct BiasLine {
    std::string_view name;
    /// The voltage at a code of 4096.
    double span_volts;
};

inline constexpr auto bias_lines =
    std::to_array<BiasLine>({{"PosH", 9},     {"NegH", -9},  {"PosRG", 9},    {"NegRG", -9}, {"PosSW", 9},
                             {"NegSW", -9},   {"PosV", 9},   {"NegV", -9},    {"PosTG", 9},  {"NegTG", -9},
                             {"PosVF", 9},    {"NegVF", -9}, {"NEdge", 99},   {"OTG", 5},    {"VDDR", -15},
                             {"VDDOut", -25}, {"Base", -10}, {"Delta", -5.1}, {"Spare1", 0}, {"Spare2", 0}});

/// The 12-bit code of each bias line.
struct Bias {
    static constexpr reg::Word code_mask = 0x0FFF;

    std::array<reg::Word, bias_lines.size()> codes{};

    [[nodiscard]] static Bias load(const std::filesystem::path& path);
    [[nodiscard]] double volts(std::size_t line) const;
    void set_volts(std::size_t line, double volts);
    [[nodiscard]] std::vector<RegisterWrite> writes() const;
    /// To 1% on every line.
    [[nodiscard]] bool agrees_with(const Bias& other) const;
};

/// The bytes of a .bit file. Throws InputError if it is not one.
[[nodiscard]] std::string load_firmware(const std::filesystem::path& path);

}  // namespace fccd
