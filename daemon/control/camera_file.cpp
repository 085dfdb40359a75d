#include "daemon/control/camera_file.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "processing/core/buffer.h"
#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/text_file.h"

namespace fccd {
namespace {

using Kind = CameraFile::Kind;

constexpr double bias_codes = 4096;
constexpr unsigned bias_output_shift = 14;

struct Rules {
    std::string_view name;
    /// The registers that are written in this order before each command.
    std::vector<reg::Word> group;
    reg::Word command;
    /// Registers that may be written between groups.
    std::vector<reg::Word> others;
    /// If not 0, the groups fill exactly this many words of memory, in order.
    std::size_t words;
};

Rules rules_for(Kind kind) {
    if (kind == Kind::fcric) {
        return {
            "fCRIC",
            {reg::fcric_target, reg::fcric_register, reg::fcric_value},
            reg::command_send_fcric,
            {reg::fcric_reset, reg::link_masks, reg::link_masks + 1, reg::link_masks + 2, reg::full_frame},
            0};
    }
    const std::vector group{reg::memory_address, reg::memory_data};
    return kind == Kind::bias ? Rules{"bias", group, reg::command_commit_bias, {}, bias_lines.size()}
                              : Rules{"timing", group, reg::command_commit_timing, {reg::full_frame}, 495};
}

/// Exactly four digits, so that a line that was cut short, or lost a zero in a spreadsheet, is noticed.
std::optional<reg::Word> parse_word(std::string_view text) {
    text.remove_prefix(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0);
    reg::Word word = 0;
    const char* const last = std::to_address(text.end());
    return text.size() == 4 && std::from_chars(std::to_address(text.begin()), last, word, 16).ptr == last
               ? std::optional{word}
               : std::nullopt;
}

RegisterWrite parse_write(const std::vector<std::string_view>& fields) {
    if (fields.size() == 2) {
        const auto address = parse_word(fields[0]);
        const auto value = parse_word(fields[1]);
        if (address && value) {
            return {*address, *value};
        }
    }
    throw InputError{
        "a line is an address and a value of four hexadecimal digits each, or a comment after #"};
}

/// Follows a file's writes, and throws at the first that does not belong.
struct Checker {
    Rules rules;
    std::size_t step = 0;
    std::size_t groups = 0;

    void check(const RegisterWrite& write) {
        if (step == 0 && std::ranges::contains(rules.others, write.address)) {
            return;
        }
        const bool ends_group = step == rules.group.size();
        const bool fits = ends_group ? write.address == reg::frame_command && write.value == rules.command
                                     : write.address == rules.group[step];
        if (!fits) {
            throw InputError{
                "a {} file may not write {:04X} to register {:04X} here. Is it a file of another kind?",
                rules.name, write.value, write.address};
        }
        if (write.address == reg::memory_address && write.value != 2 * groups) {
            throw InputError{"the memory address should be {:04X}, so lines are missing or repeated",
                             2 * groups};
        }
        if (rules.command == reg::command_commit_bias && write.address == reg::memory_data &&
            write.value >> bias_output_shift != groups % 4) {
            throw InputError{
                "the top two bits of {:04X} should be {}, or the voltage would go to another line",
                write.value, groups % 4};
        }
        step = ends_group ? 0 : step + 1;
        groups += ends_group ? 1 : 0;
    }

    [[nodiscard]] bool is_whole() const {
        return step == 0 && groups > 0 && (rules.words == 0 || groups == rules.words);
    }
};

}  // namespace

CameraFile::CameraFile(const std::filesystem::path& path, Kind kind) {
    const TextFile file{path};
    Checker checker{rules_for(kind)};
    for (const std::string_view line : file.lines()) {
        const auto fields = split(line.substr(0, line.find('#')), field_separators);
        try {
            if (!fields.empty()) {
                checker.check(writes_.emplace_back(parse_write(fields)));
            }
        } catch (const InputError& error) {
            throw file.error_at(line, error.what());
        }
    }
    if (!checker.is_whole()) {
        throw InputError{"{} is not a whole {} file: it ends after {} words", path.string(),
                         checker.rules.name, checker.groups};
    }
}

Bias Bias::load(const std::filesystem::path& path) {
    const CameraFile file{path, Kind::bias};
    Bias bias;
    for (std::size_t line = 0; line < bias.codes.size(); ++line) {
        bias.codes.at(line) = file.writes().at(3 * line + 1).value & code_mask;
    }
    return bias;
}

double Bias::volts(std::size_t line) const {
    return codes.at(line) * bias_lines.at(line).span_volts / bias_codes;
}

void Bias::set_volts(std::size_t line, double volts) {
    if (const double span = bias_lines.at(line).span_volts; span != 0) {
        codes.at(line) =
            static_cast<reg::Word>(std::clamp<double>(std::round(volts / span * bias_codes), 0, code_mask));
    }
}

std::vector<RegisterWrite> Bias::writes() const {
    std::vector<RegisterWrite> all;
    for (std::size_t line = 0; line < codes.size(); ++line) {
        all.push_back({reg::memory_address, static_cast<reg::Word>(2 * line)});
        all.push_back(
            {reg::memory_data, static_cast<reg::Word>(line % 4 << bias_output_shift | codes.at(line))});
        all.push_back({reg::frame_command, reg::command_commit_bias});
    }
    return all;
}

bool Bias::agrees_with(const Bias& other) const {
    return std::ranges::equal(codes, other.codes,
                              [](int ours, int theirs) { return 100 * std::abs(ours - theirs) <= ours; });
}

std::string load_firmware(const std::filesystem::path& path) {
    std::string bytes = read_file(path, 64 * mebibyte);
    if (!std::string_view{bytes}.substr(0, 4096).contains("\xAA\x99\x55\x66")) {
        throw InputError{"{} is not an FPGA's .bit file: it lacks the word that starts a bitstream",
                         path.string()};
    }
    return bytes;
}

}  // namespace fccd
