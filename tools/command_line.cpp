#include "tools/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "tools/commands/features/commands.h"

namespace fccd {
namespace {

void add_flag(CLI::App& app, const Parameter& parameter, CommandLine& line) {
    const auto note = [&line, &parameter](const std::string& text) {
        line.flags.emplace_back(parameter.name, text);
    };
    const std::string help{parameter.help};
    if (parameter.type == Parameter::Type::flag) {
        app.add_flag_callback(parameter.flag(), [note] { note("true"); }, help);
        return;
    }
    const bool is_list = parameter.range.ends_with(",...");
    app.add_option_function<std::string>(parameter.flag(), note, help)
        ->type_name(parameter.form())
        ->default_str(std::string{parameter.default_text})
        ->multi_option_policy(is_list ? CLI::MultiOptionPolicy::Join : CLI::MultiOptionPolicy::TakeLast)
        ->delimiter(is_list ? ',' : '\0');
}

/// What a command of two words hangs from.
CLI::App& group_named(CLI::App& app, const std::string& word) {
    if (CLI::App* group = app.get_subcommand_no_throw(word)) {
        return *group;
    }
    return *app.add_subcommand(word, std::format("A group of commands. See: fccd {} --help", word))
                ->require_subcommand(1);
}

bool heads_a_group(const Command& command) {
    return std::ranges::any_of(commands(), [start = std::format("{} ", command.name)](const Command& other) {
        return other.name.starts_with(start);
    });
}

void add_inputs(CLI::App& app, const Command& command, CommandLine& line) {
    const std::string_view form = command.input;
    const std::string name{split(form, "[].").front()};
    CLI::Option* option = form.contains("...")
                              ? app.add_option(name, line.inputs)
                              : app.add_option_function<std::string>(
                                    name, [&line](const std::string& text) { line.inputs = {text}; });
    option->type_name("")->required(!form.starts_with('[') && !heads_a_group(command));
}

void add_command(CLI::App& app, const Command& command, CommandLine& line) {
    const auto words = split(command.name, " ");
    CLI::App& parent = words.size() > 1 ? group_named(app, std::string{words.front()}) : app;
    CLI::App& sub = *parent.add_subcommand(std::string{words.back()}, std::string{command.help});
    sub.preparse_callback([&](std::size_t /*remaining*/) { line.command = &command; });
    if (!command.input.empty()) {
        add_inputs(sub, command, line);
    }
    for (const Parameter& parameter : parameter_table()) {
        if (parameter.applies_to(command.name)) {
            add_flag(sub, parameter, line);
        }
    }
    sub.add_option("--config", line.config, "A TOML file of settings. Flags override it.")->type_name("FILE");
    sub.add_flag("--json", line.json, "Print the summary as one JSON object.");
}

}  // namespace

std::optional<CommandLine> CommandLine::parse(std::span<char*> arguments) {
    load_named_plugins(arguments);
    CommandLine line;
    CLI::App app{"Real-time acquisition for the FastCCD X-ray camera.", "fccd"};
    app.set_version_flag("--version", "fccd " FCCD_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Exit status: 0 done, 1 failed, 2 bad usage or input, 3 done but frames were lost.");
    for (const Command& command : commands()) {
        add_command(app, command, line);
    }
    std::string ranks;
    app.add_option("--ranks", ranks)->group("");  // also accepted before the command

    try {
        app.parse(static_cast<int>(arguments.size()), arguments.data());
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw InputError{"{}. See: fccd {}--help", error.what(),
                         line.command != nullptr ? std::string{line.command->name} + " " : ""};
    }
    if (line.command == nullptr) {
        throw InputError{"no command was given. See: fccd --help"};
    }
    if (line.inputs.empty() && heads_a_group(*line.command)) {
        throw InputError{"{} is required. See: fccd {} --help", split(line.command->input, ".").front(),
                         line.command->name};
    }
    if (!ranks.empty()) {
        if (Settings{line.command->name}.find("ranks") == nullptr) {
            throw InputError{"{} runs on one rank. Leave out --ranks", line.command->name};
        }
        line.flags.emplace_back("ranks", ranks);
    }
    return line;
}

Settings CommandLine::settings() const {
    Settings settings{command->name};
    if (!config.empty()) {
        load_settings_file(config, settings);
    }
    for (const auto& [name, text] : flags) {
        if (settings.find(name) == nullptr) {
            throw InputError{"{0} has no setting {1}. See: fccd {0} --help", command->name, name};
        }
        settings.set(name, text);
    }
    return settings;
}

}  // namespace fccd
