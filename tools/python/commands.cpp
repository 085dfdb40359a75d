// The commands, run in Python's own process.

#include "tools/commands/volume/commands.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "mpifccd/mpifccd.h"
#include "processing/core/module.h"
#include "processing/core/task_thread.h"
#include "tools/program.h"
#include "tools/python/images.h"

namespace fccd::python {
namespace {

/// MPI starts once in a process, and belongs to the thread that started it.
struct JoinedEngine {
    JoinedEngine() {
        thread.call([this] { engine = std::make_unique<MPIFCCD>(); });
    }
    ~JoinedEngine() {
        thread.post([this] { engine.reset(); });
    }
    JoinedEngine(const JoinedEngine&) = delete;
    JoinedEngine& operator=(const JoinedEngine&) = delete;

    std::unique_ptr<MPIFCCD> engine;
    TaskThread thread;
};

/// Python ends it, as MPI's own libraries are gone by the time that ours are unloaded.
std::unique_ptr<JoinedEngine> joined;

CommandRun with_filters(const std::vector<PythonFilter*>& filters) {
    return [chain = chain_of(filters)](const Invocation& call) { return run_volume_filter(call, chain); };
}

const Command& command_named(std::string_view name) {
    const auto found = std::ranges::find(commands(), name, &Command::name);
    if (found == commands().end()) {
        throw InputError{"there is no command {}", name};
    }
    return *found;
}

/// Ranks, Qt, EPICS and a receiver's priority need processes of their own.
bool runs_here(std::string_view name, const Texts& texts) {
    const Settings settings = settings_from(name, texts);
    const auto is_set = [&](std::string_view setting) { return settings.given(setting); };
    return MPIFCCD::launched() ||
           !((is_set("ranks") && settings.count("ranks") > 1) || is_set("report") || is_set("prefix") ||
             is_set("listen") || name == "acquire" || name == "record");
}

std::pair<int, std::string> run(std::string_view name, const std::vector<std::filesystem::path>& inputs,
                                const Texts& texts, const std::vector<PythonFilter*>& filters) {
    const Settings settings = settings_from(name, texts);
    const Command& command = command_named(name);
    if (inputs.empty() && !command.input.empty() && !command.input.starts_with('[')) {
        throw InputError{"{} needs an input", name};
    }
    if (MPIFCCD::launched() && !joined) {
        joined = std::make_unique<JoinedEngine>();
    }
    std::pair<int, std::string> outcome;
    interruptibly([&](const StopFlag& stop) {
        const auto run_on = [&](MPIFCCD& engine) {
            const Summary summary = run_command(command, filters.empty() ? nullptr : with_filters(filters),
                                                settings, inputs, engine, stop);
            outcome.first = std::to_underlying(summary.status);
            summary.write_json([&](std::string_view part) { outcome.second += part; });
        };
        if (joined) {
            joined->thread.call([&] { run_on(*joined->engine); });
        } else {
            MPIFCCD alone;
            run_on(alone);
        }
    });
    return outcome;
}

int run_as_program(std::vector<std::string> words, std::size_t command_words,
                   const std::vector<PythonFilter*>& filters) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    return without_gil([&] {
        return run_program(std::span{arguments}.first(words.size()), command_words, with_filters(filters));
    });
}

auto describe_commands() {
    std::vector<std::tuple<std::string_view, std::string_view, std::string_view, std::vector<Parameter>>> all;
    for (const Command& command : commands()) {
        std::vector<Parameter> rows;
        std::ranges::copy_if(parameter_table(), std::back_inserter(rows),
                             [&](const Parameter& row) { return row.applies_to(command.name); });
        all.emplace_back(command.name, command.input, command.help, std::move(rows));
    }
    return all;
}

}  // namespace

void bind_commands(nb::module_& module) {
    nb::class_<Parameter>{module, "Parameter"}
        .def_ro("name", &Parameter::name)
        .def_ro("default", &Parameter::default_text)
        .def_ro("range", &Parameter::range)
        .def_ro("help", &Parameter::help)
        .def_prop_ro("type", [](const Parameter& row) {
            return std::array{"flag", "integer", "real", "text", "path", "choice"}.at(
                std::to_underlying(row.type));
        });
    module.def("commands", describe_commands);
    module.def("program", [] { return (library_folder() / "../bin/fccd").lexically_normal(); });
    module.def("runs_here", runs_here, "command"_a, "settings"_a);
    module.def("run", run, "command"_a, "inputs"_a, "settings"_a, "filters"_a);
    module.def("main", run_as_program, "words"_a, "command_words"_a, "filters"_a);
    nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { joined.reset(); }));
}

}  // namespace fccd::python
