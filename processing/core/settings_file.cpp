#include <algorithm>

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

void apply_table(const std::filesystem::path& file, const toml::table& table, Settings& settings) {
    std::vector<std::string> seen;
    for (const auto& [key, node] : table) {
        try {
            const std::string name = canonical_name(key);
            if (!node.is_table()) {
                if (std::ranges::contains(seen, name)) {
                    throw InputError{"{} is set twice, in two spellings. Remove one", name};
                }
                seen.push_back(name);
                apply_key(file, name, node, settings);
            } else if (Settings{name}.values().empty()) {
                throw InputError{
                    "[{}] is not a command that has settings. Name the table after one, such as "
                    "[acquire], or remove the heading",
                    key.str()};
            }
        } catch (const InputError& error) {
            throw InputError{"{}, line {}: {}", file.string(), key.source().begin.line, error.what()};
        }
    }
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
    apply_table(path, root, settings);
    for (const auto& [key, node] : root) {
        if (node.is_table() && canonical_name(key) == split(settings.command(), " ").front()) {
            apply_table(path, *node.as_table(), settings);
        }
    }
}

}  // namespace fccd
