#include <print>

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
    for (const Command& command : commands) {
        std::println("| `fccd {}{}{}` | {} |", command.name, command.input.empty() ? "" : " ", command.input,
                     command.help);
    }
}

void print_settings() {
    std::println("\n## Settings\n\n| Flag | Commands | Values | Default | Meaning |\n|---|---|---|---|---|");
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

}  // namespace

Summary run_reference(const Invocation& /*call*/) {
    std::println(
        "# Command reference\n\nMade by `fccd reference > docs/reference.md`. [Taking data](taking-data.md) "
        "shows the commands in use.");
    print_commands();
    print_settings();
    print_counters();
    return {};
}

}  // namespace fccd
