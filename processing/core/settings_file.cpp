#include <algorithm>
#include <map>

#include <toml++/toml.h>

#include "processing/core/error.h"
#include "processing/core/settings.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

std::string canonical_name(std::string_view key) {
    std::string name = lower_case(key);
    std::ranges::replace(name, '-', '_');
    return name;
}

/// The value as it would be typed after a flag, so that both are checked by the same code.
std::string as_text(const toml::node& node) {
    if (const auto* text = node.as_string()) {
        return text->get();
    }
    if (const auto* integer = node.as_integer()) {
        return std::to_string(integer->get());
    }
    if (const auto* real = node.as_floating_point()) {
        std::array<char, 400> digits{};
        return {digits.data(),
                std::to_chars(digits.begin(), digits.end(), real->get(), std::chars_format::fixed).ptr};
    }
    if (const auto* flag = node.as_boolean()) {
        return flag->get() ? "true" : "false";
    }
    throw InputError{"a setting is one number, one text in quotes, true or false"};
}

void apply_key(const std::filesystem::path& file, const std::string& name, const toml::node& node,
               Settings& settings) {
    if (const Parameter* parameter = settings.find(name)) {
        const std::string text = as_text(node);
        const bool is_path = parameter->type == Parameter::Type::path && !text.empty();
        settings.set(name, is_path ? (file.parent_path() / text).string() : text);
    } else if (!std::ranges::contains(parameter_table(), name, &Parameter::name)) {
        throw InputError{"there is no setting called '{}'. For the list, run: fccd reference", name};
    }
}

/// As the parameter table spells it: "laue" or "laue.index". Throws InputError if there is none such.
std::string command_of_table(std::string_view parent, std::string_view key) {
    std::string name = (parent.empty() ? "" : std::string{parent} + ".") + lower_case(key);
    std::ranges::replace(name, ' ', '.');
    const auto takes = [&](const Parameter& row) {
        return std::ranges::any_of(split(row.commands, " "), [&](std::string_view command) {
            return command == name || command.starts_with(name + ".");
        });
    };
    if (std::ranges::none_of(parameter_table(), takes)) {
        throw InputError{
            "[{}] is not a command that has settings. Name the table after one, such as [acquire] or "
            "[laue.index], or remove the heading",
            name};
    }
    return name;
}

struct Table {
    std::string command;
    const toml::table* keys;
};

/// Checks the headings of a table's own tables and lists them. Its other keys are applied if `applies`.
std::vector<Table> read_table(const std::filesystem::path& file, const Table& table, bool applies,
                              Settings& settings) {
    std::vector<Table> inner;
    std::vector<std::string> seen;
    for (const auto& [key, node] : *table.keys) {
        try {
            const std::string name = canonical_name(key);
            if (node.is_table()) {
                inner.emplace_back(command_of_table(table.command, key), node.as_table());
            } else if (std::ranges::contains(seen, name)) {
                throw InputError{"{} is set twice, in two spellings. Remove one", name};
            } else if (applies) {
                seen.push_back(name);
                apply_key(file, name, node, settings);
            }
        } catch (const InputError& error) {
            throw InputError{"{}, line {}: {}", file.string(), key.source().begin.line, error.what()};
        }
    }
    return inner;
}

}  // namespace

void load_settings_file(const std::filesystem::path& path, Settings& settings) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        throw InputError{"the settings file {} does not exist, or is not a file", path.string()};
    }
    const std::string text = read_file(path, std::size_t{1} << 20U);
    // The parser limits how deeply values nest, but not dotted keys.
    if (constexpr int most_dots = 5000; std::ranges::count(text, '.') > most_dots) {
        throw InputError{"{} has over {} dots, so it is no settings file. Check the name", path.string(),
                         most_dots};
    }
    toml::table root;
    try {
        root = toml::parse(text, path.string());
    } catch (const toml::parse_error& error) {
        throw InputError{
            R"({}, line {}: {}. The file must be TOML in UTF-8, with lines such as: geometry = "960x960")",
            path.string(), error.source().begin.line, error.description()};
    }
    std::string own = std::string{settings.command()} + ".";
    std::ranges::replace(own, ' ', '.');
    // The more particular a table, the later it is applied.
    std::multimap<std::size_t, Table> tables{{0, {"", &root}}};
    for (const auto& [_, table] : tables) {
        const bool applies = table.command.empty() || own.starts_with(table.command + ".");
        for (const Table& inner : read_table(path, table, applies, settings)) {
            tables.emplace(inner.command.size(), inner);
        }
    }
}

}  // namespace fccd
