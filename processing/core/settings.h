#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <variant>

#include "processing/core/parameter_table.h"

namespace fccd {

using Value = std::variant<bool, std::int64_t, double, std::string>;
using NamedValues = std::map<std::string, Value, std::less<>>;

/// Throws InputError, naming `label` and what is allowed, if `text` is not a value of the parameter.
[[nodiscard]] Value parse_value(const Parameter& parameter, std::string_view label, std::string_view text);
/// Text that parses to the same value again.
[[nodiscard]] std::string to_text(const Value& value);

/// The values of one command's parameters, each checked against the table as it is set.
class Settings {
public:
    /// Starts from the defaults.
    explicit Settings(std::string_view command);

    /// Throws InputError, naming what is allowed, if `text` is not a value of the parameter.
    void set(std::string_view name, std::string_view text);

    [[nodiscard]] bool flag(std::string_view name) const { return std::get<bool>(value(name)); }
    [[nodiscard]] std::int64_t integer(std::string_view name) const {
        return std::get<std::int64_t>(value(name));
    }
    /// An integer whose range starts at zero or above.
    [[nodiscard]] std::uint64_t count(std::string_view name) const {
        return static_cast<std::uint64_t>(integer(name));
    }
    [[nodiscard]] double real(std::string_view name) const { return std::get<double>(value(name)); }
    /// Text, a path or a choice. Empty if it has no default and was not set.
    [[nodiscard]] const std::string& text(std::string_view name) const {
        return std::get<std::string>(value(name));
    }
    /// As `text`, but throws InputError if it is empty.
    [[nodiscard]] const std::string& required(std::string_view name) const;

    /// Whether it was set, as opposed to being the default.
    [[nodiscard]] bool given(std::string_view name) const { return given_.contains(name); }
    /// Null if this command has no such parameter.
    [[nodiscard]] const Parameter* find(std::string_view name) const;
    [[nodiscard]] const std::string& command() const { return command_; }
    [[nodiscard]] const NamedValues& values() const { return values_; }

private:
    [[nodiscard]] const Parameter& parameter(std::string_view name) const;
    [[nodiscard]] const Value& value(std::string_view name) const;

    std::string command_;
    NamedValues values_;
    std::set<std::string, std::less<>> given_;
};

/// Applies a TOML file: first its top-level keys, then those in the table named after the command
/// or its group.
/// Keys of other commands are passed over, unknown ones are refused, and paths are relative to the file.
void load_settings_file(const std::filesystem::path& path, Settings& settings);

}  // namespace fccd
