#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace fccd {

/// One setting. Its row in the table gives the flag, the TOML key, the PV, the file's metadata and
/// the manual.
struct Parameter {
    enum class Type : std::uint8_t { flag, integer, real, text, path, choice };

    std::string_view name;
    /// The commands that take it, separated by spaces. "laue.index" is one of a group, and "laue" all of it.
    std::string_view commands;
    Type type;
    /// As the user would type it. Empty means that there is none.
    std::string_view default_text;
    /// "LOW..HIGH" for a number, "a|b" for a choice, and the expected form for text.
    std::string_view range;
    std::string_view unit;
    std::string_view help;
    /// Its name in `fccd serve`, after the prefix. Empty if it is fixed once the daemon has started.
    std::string_view pv{};

    [[nodiscard]] bool applies_to(std::string_view command) const;
    /// The two ends of a number's range.
    [[nodiscard]] std::pair<std::string_view, std::string_view> limits() const;
    /// As in "--ring-mib".
    [[nodiscard]] std::string flag() const;
    /// What follows the flag in a usage line, as in "FILE".
    [[nodiscard]] std::string form() const;
};

[[nodiscard]] std::span<const Parameter> parameter_table();

}  // namespace fccd
