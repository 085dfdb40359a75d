#include <print>

#include "daemon/station/channel_table.h"
#include "tools/commands/commands.h"

namespace fccd {
namespace {

/// As a cell of a Markdown table.
std::string code(std::string_view text) {
    std::string cell;
    for (const char c : text) {
        cell += c == '|' ? "\\|" : std::string{c};
    }
    return cell.empty() ? cell : std::format("`{}`", cell);
}

void print_commands() {
    std::println("\n## Commands\n\n| Command | Does |\n|---|---|");
    for (const Command& command : commands()) {
        std::println("| `fccd {}{}{}` | {} |", command.name, command.input.empty() ? "" : " ", command.input,
                     command.help);
    }
}

void print_settings() {
    std::println("\n## Settings\n\n| Flag | Commands | Values | Default | Meaning |\n|---|---|---|---|---|");
    std::println("| `--config` | all | a file | | A TOML file of settings. Flags override it. |");
    std::println("| `--json` | all | | | Print the summary as one JSON object. |");
    for (const Parameter& parameter : parameter_table()) {
        std::println("| `{}` | {} | {} {} | {} | {} |", parameter.flag(), parameter.commands,
                     code(parameter.range), parameter.unit, code(parameter.default_text), parameter.help);
    }
}

void print_counters() {
    std::println("\n## Counters\n\n| Counter | Counts | If it is not zero |\n|---|---|---|");
    for (const CounterInfo& counter : counter_table()) {
        std::println("| `{}` | {} | {} |", counter.name, counter.counts, counter.advice);
    }
}

void print_pvs() {
    std::println("\n## PVs\n\nEach name follows the prefix. [EPICS](epics.md) says how they work together.");
    std::println("\n| PV | Kind | Values | Meaning |\n|---|---|---|---|");
    for (const Channel& channel : channel_table()) {
        const bool has_values = channel.writable() || channel.row.type == Parameter::Type::choice;
        std::println("| `{}` | {} | {} {} | {} |", channel.name(),
                     std::array{"setting", "action", "switch", "status", "array"}.at(
                         static_cast<std::size_t>(channel.role)),
                     has_values ? code(channel.row.range) : "", channel.row.unit, channel.row.help);
    }
}

}  // namespace

Summary run_reference(const Invocation& /*call*/) {
    std::println(
        "# Command reference\n\nMade by `fccd reference > docs/reference.md`. [Taking data](taking-data.md) "
        "shows the commands in use.");
    print_commands();
    print_settings();
    print_counters();
    print_pvs();
    return {};
}

}  // namespace fccd
