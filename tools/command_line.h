#pragma once

#include <span>

#include "tools/commands/commands.h"

namespace fccd {

struct CommandLine {
    const Command* command = nullptr;
    std::vector<std::string> inputs;
    std::filesystem::path config;
    bool json = false;
    /// The flags that were given, by parameter name.
    std::vector<std::pair<std::string_view, std::string>> flags;

    /// Empty if help or the version was asked for, and has been printed. Throws InputError on bad usage.
    [[nodiscard]] static std::optional<CommandLine> parse(std::span<char*> arguments);

    /// The defaults, overridden by the settings file, overridden by the flags.
    [[nodiscard]] Settings settings() const;
};

}  // namespace fccd
