#include "tools/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <optional>
#include <utility>

#include "processing/core/error.h"
#include "processing/core/locations.h"
#include "processing/core/log.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* supervised_variable = "FCCD_SUPERVISED";
// The ranks inherit these through the launcher, whose own banners then stay out of the user's output.
constexpr int output_descriptor = 101;
constexpr int error_descriptor = 102;
constexpr int report_descriptor = 103;

/// MPI starts in a fraction of a second, if it starts at all.
constexpr auto longest_start = 30s;

struct Report {
    enum class Step : std::uint8_t { started, joined, exiting };

    Step step;
    pid_t process = ::getpid();
    bool is_sink = false;
    ExitStatus status = ExitStatus::done;
};

void send(const Report& report) {
    std::ignore = ::write(report_descriptor, &report, sizeof report);
}

// The supervisor has one thread, as has a rank when it reads its environment.
// NOLINTBEGIN(concurrency-mt-unsafe)

[[noreturn]] void become_launcher(std::span<char*> arguments, std::uint64_t ranks, int reports) {
    ::setsid();
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    ::dup2(STDOUT_FILENO, output_descriptor);
    ::dup2(STDERR_FILENO, error_descriptor);
    ::dup2(reports, report_descriptor);
    const int nothing = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    ::dup2(nothing, STDOUT_FILENO);
    ::dup2(nothing, STDERR_FILENO);
    ::setenv(supervised_variable, "1", 1);
    ::setenv("UCX_TLS", "self,sm", 0);    // all ranks are on this host, so MPI need not listen on the network
    ::setenv("UCX_MEM_EVENTS", "no", 0);  // 0.4 s of hooks that only InfiniBand needs

    std::vector<std::string> words{locations::mpiexec(), "-n", std::to_string(ranks),
                                   std::filesystem::read_symlink("/proc/self/exe").string()};
    words.insert(words.end(), arguments.begin() + 1, arguments.end());
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    ::execv(pointers[0], pointers.data());
    std::_Exit(1);
}

bool started_by_supervisor() {
    return std::getenv(supervised_variable) != nullptr;
}

// NOLINTEND(concurrency-mt-unsafe)

struct Job {
    std::vector<pid_t> ranks;
    /// Whether MPI has started on any rank. Until then no work is done.
    bool joined = false;
    std::size_t exits = 0;
    std::optional<ExitStatus> verdict;
    std::optional<Clock::time_point> deadline;
    Clock::time_point start = Clock::now();

    void note(const Report& report, std::chrono::duration<double> patience) {
        if (report.step == Report::Step::started) {
            ranks.push_back(report.process);
        } else if (report.step == Report::Step::joined) {
            joined = true;
        } else {
            ++exits;
            verdict = report.is_sink ? report.status : verdict;
            const auto wait = verdict ? 2s : std::chrono::duration_cast<Clock::duration>(patience);
            deadline = Clock::now() + wait;
        }
    }

    /// The launcher may linger for seconds after its ranks have gone, so it is not waited for.
    [[nodiscard]] bool is_over() const {
        const auto alive = [](pid_t rank) { return ::kill(rank, 0) == 0; };
        if (!joined) {
            return Clock::now() > start + longest_start || !std::ranges::all_of(ranks, alive);
        }
        return deadline && (Clock::now() > *deadline || std::ranges::none_of(ranks, alive));
    }
};

Job run_job(std::span<char*> arguments, std::uint64_t ranks, std::chrono::duration<double> patience,
            const StopFlag& stop) {
    std::array<int, 2> reports{};
    const pid_t launcher = ::pipe2(reports.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
    if (launcher < 0) {
        throw Error{"cannot start {} ranks: {}", ranks, errno_text()};
    }
    if (launcher == 0) {
        become_launcher(arguments, ranks, reports[1]);
    }
    ::close(reports[1]);

    Job job;
    bool passed_on_stop = false;
    while (!job.is_over()) {
        if (stop && !std::exchange(passed_on_stop, true)) {
            ::kill(launcher, SIGTERM);
        }
        if (pollfd wait{reports[0], POLLIN, 0}; ::poll(&wait, 1, job.deadline ? 5 : 200) > 0) {
            Report report{};
            if (::read(reports[0], &report, sizeof report) != sizeof report) {
                break;
            }
            job.note(report, patience);
        }
    }
    ::kill(-launcher, SIGKILL);
    // The last rank's report may still be in the pipe.
    for (Report report{}; ::read(reports[0], &report, sizeof report) == sizeof report;) {
        job.note(report, patience);
    }
    ::waitpid(launcher, nullptr, 0);
    ::close(reports[0]);
    return job;
}

}  // namespace

ExitStatus supervise(std::span<char*> arguments, std::uint64_t ranks, std::chrono::duration<double> patience,
                     const StopFlag& stop) {
    Job job = run_job(arguments, ranks, patience, stop);
    // MPICH trips over shared memory that a killed job left under the same process number.
    if (!job.joined && !job.ranks.empty() && !stop) {
        log::warning("MPI did not start, so it is started again");
        job = run_job(arguments, ranks, patience, stop);
    }

    // The launcher tells the others to stop when one dies, which they cannot tell from the user's wish.
    if (job.verdict == ExitStatus::done && job.exits < ranks) {
        throw Error{"a rank died, so the others stopped. Their files are closed"};
    }
    if (job.verdict) {
        return *job.verdict;
    }
    if (job.ranks.empty()) {
        throw Error{"{} started no rank. Check that it runs, or use --ranks 1",
                    locations::mpiexec().string()};
    }
    if (!job.joined) {
        throw Error{"MPI did not start, so nothing was done. Check that /dev/shm has room, or use --ranks 1"};
    }
    throw Error{
        "the rank that writes died or hung. A run file that it left can be read; close it with fccd repair"};
}

SupervisorLine::SupervisorLine() : connected_{started_by_supervisor()} {
    if (connected_) {
        ::dup2(output_descriptor, STDOUT_FILENO);
        ::dup2(error_descriptor, STDERR_FILENO);
        send({Report::Step::started});
    }
}

void SupervisorLine::report_joined() const {
    if (connected_) {
        send({Report::Step::joined});
    }
}

void SupervisorLine::report_exit(bool is_sink, ExitStatus status) const {
    if (connected_) {
        send({.step = Report::Step::exiting, .is_sink = is_sink, .status = status});
    }
}

}  // namespace fccd
