#include "tools/program.h"

#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "epics/network.h"
#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "tools/command_line.h"
#include "tools/supervisor.h"
#include "tools/viewer_module.h"

namespace fccd {
namespace {

/// After this long, SIGALRM ends a process whose disk hangs. Its file is then as a kill would leave it.
constexpr unsigned drain_deadline_s = 120;

StopFlag stop_requested{false};

extern "C" void request_stop(int /*signal*/) {
    if (!stop_requested.exchange(true)) {
        ::alarm(drain_deadline_s);
    }
}

void handle_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        std::signal(signal, request_stop);
    }
    // A closed pipe or a limit on file size then fails one write, and does not kill the run.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

/// Has the allocator keep what one pair of tiles frees for the next, as mapping it afresh takes longer than
/// the matching. This cannot be undone, so it is not for a host such as Python.
void reuse_freed_memory() {
    // NOLINTBEGIN(concurrency-mt-unsafe)
    ::mallopt(M_ARENA_MAX, 1);
    ::mallopt(M_MMAP_THRESHOLD, 24 * mebibyte);
    ::mallopt(M_TRIM_THRESHOLD, 64 * mebibyte);
    // NOLINTEND(concurrency-mt-unsafe)
}

Summary failure(const std::exception& error) {
    Summary summary;
    summary.fail(
        dynamic_cast<const InputError*>(&error) != nullptr ? ExitStatus::bad_input : ExitStatus::failed,
        error.what());
    return summary;
}

/// This process's part in the job. Only the sink rank speaks to the user and sets the exit status.
ExitStatus run_rank(const CommandLine& line, const CommandRun& instead, const Settings& settings,
                    const SupervisorLine& supervisor) {
    if (line.command->name == "mosaic" || line.command->name == "volume align") {
        reuse_freed_memory();
    }
    MPIFCCD engine;
    supervisor.report_joined();
    Summary summary;
    try {
        summary = run_command(*line.command, instead, settings, {line.inputs.begin(), line.inputs.end()},
                              engine, stop_requested);
    } catch (const std::exception& error) {
        if (engine.runs_sink()) {
            summary = failure(error);
        } else if (engine.broken()) {
            log::info("rank {} gives up: {}", engine.rank(), error.what());
        }
    }
    summary.print(line.json);
    supervisor.report_exit(engine.runs_sink(), summary.status);
    if (!engine.broken()) {
        return summary.status;
    }
    if (engine.runs_sink() && !supervisor.connected()) {
        engine.abort(static_cast<int>(ExitStatus::failed));  // nobody else will end a rank that hangs
    } else if (!supervisor.connected()) {
        // MPICH crashes when it sends over TCP to a rank that has left, so the writer is given time to end
        // first.
        std::this_thread::sleep_for(std::chrono::duration<double>{settings.real("rank_timeout") + 2});
    }
    return ExitStatus::failed;
}

ExitStatus run(std::span<char*> arguments, std::size_t command_words, const CommandRun& instead) {
    const SupervisorLine supervisor;
    handle_signals();
    bool as_json = false;
    try {
        const std::optional<CommandLine> line = CommandLine::parse(arguments.last(command_words + 1));
        if (!line) {
            return ExitStatus::done;
        }
        as_json = line->json;
        const Settings settings = line->settings();
        if (line->command->run == run_serve ||
            (line->command->uses_epics && (settings.given("prefix") || settings.given("attach")))) {
            keep_epics_threads_ordinary(arguments.data());
        }
        if (settings.find("ranks") != nullptr && settings.count("ranks") > 1 && !MPIFCCD::launched()) {
            return supervise(arguments, settings.count("ranks"),
                             std::chrono::duration<double>{settings.real("rank_timeout") + 2},
                             stop_requested);
        }
        return run_rank(*line, instead, settings, supervisor);
    } catch (const std::exception& error) {
        const Summary summary = failure(error);
        summary.print(as_json);
        return summary.status;
    }
}

}  // namespace

Summary run_command(const Command& command, const CommandRun& instead, const Settings& settings,
                    const std::vector<std::filesystem::path>& inputs, MPIFCCD& engine, const StopFlag& stop) {
    if (engine.ranks() > 1 && settings.find("ranks") == nullptr) {
        throw InputError{"{} runs on one rank. Start it without mpiexec", command.name};
    }
    const Invocation call{settings, inputs.empty() ? "" : inputs.front(), engine, stop, inputs};
    return instead ? instead(call) : command.run(call);
}

int run_program(std::span<char*> arguments, std::size_t command_words, const CommandRun& instead) {
    const auto status = static_cast<int>(run(arguments, command_words, instead));
    if (viewer_abandoned()) {
        std::fflush(nullptr);
        std::_Exit(status);
    }
    return status;
}

}  // namespace fccd
