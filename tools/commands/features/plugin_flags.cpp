#include <algorithm>

#include <toml++/toml.h>

#include "processing/core/text.h"
#include "processing/features/registry.h"
#include "tools/commands/features/commands.h"

namespace fccd {
namespace {

using Words = std::span<const std::string_view>;

std::vector<std::string_view> values_of(Words words, std::string_view flag) {
    std::vector<std::string_view> values;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == flag && i + 1 < words.size()) {
            values.push_back(words[i + 1]);
        } else if (words[i].starts_with(std::format("{}=", flag))) {
            values.push_back(words[i].substr(flag.size() + 1));
        }
    }
    return values;
}

const toml::node* find_key(const toml::node* table, std::string_view name) {
    if (table != nullptr && table->is_table()) {
        for (const auto& [key, node] : *table->as_table()) {
            if (lower_case(key) == name) {
                return &node;
            }
        }
    }
    return nullptr;
}

void load_from_file(std::string_view path, std::string_view command, std::string_view key) {
    toml::table root;
    try {
        if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
            root = toml::parse_file(path);
        }
    } catch (const toml::parse_error&) {
        return;  // it is reported when the settings are read
    }
    for (const toml::node* node : {find_key(&root, key), find_key(find_key(&root, command), key)}) {
        if (node != nullptr) {
            features::load_kinds(node->value_or(""));
        }
    }
}

}  // namespace

void load_named_plugins(std::span<char*> arguments) {
    const std::vector<std::string_view> words{arguments.begin(), arguments.end()};
    const auto command = std::ranges::find_if(
        words, [](std::string_view word) { return std::ranges::contains(commands(), word, &Command::name); });
    if (command == words.end() || (*command != "features" && *command != "serve")) {
        return;
    }
    const std::string key = *command == "serve" ? "plugins" : "kind";
    for (const std::string_view path : values_of(words, "--config")) {
        load_from_file(path, *command, key);
    }
    for (const std::string_view names : values_of(words, "--" + key)) {
        features::load_kinds(names);
    }
}

}  // namespace fccd
