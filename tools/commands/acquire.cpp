// The commands that take in the camera's packets: acquire, replay, dark and record.

#include "daemon/acquisition/take_capture.h"
#include "daemon/acquisition/take_dark.h"
#include "daemon/acquisition/take_run.h"
#include "processing/core/log.h"
#include "tools/commands/commands.h"

namespace fccd {
namespace {

void give_advice(const Counters& counters) {
    if (counters.frames_lost()) {
        log::warning("{}", describe_loss(counters));
    }
    for (const CounterInfo& counter : counter_table()) {
        if (const std::uint64_t count = counters.*counter.member; count > 0 && !counter.advice.empty()) {
            log::warning("{} {}. {}", count, counter.counts, counter.advice);
        }
    }
}

Summary run_job(const Invocation& call, Outcome (*take)(MPIFCCD&, const Request&)) {
    const Outcome outcome =
        take(call.engine,
             {call.settings, call.input.empty() ? std::nullopt : std::optional{call.input}, call.stop});
    Summary summary;
    if (!call.engine.runs_sink()) {
        return summary;
    }
    const Counters& counters = outcome.counters;
    const std::vector<std::string> files(outcome.files.begin(), outcome.files.end());
    summary.add("files", files);
    summary.add("end_reason", outcome.reason);
    summary.add(counters);
    summary.add("bytes", outcome.size_bytes);
    summary.add("seconds", outcome.elapsed.count());
    summary.add("ranks", static_cast<std::uint64_t>(call.engine.ranks()));

    give_advice(counters);
    if (outcome.ending == Ending::failed || outcome.ending == Ending::interrupted) {
        summary.fail(outcome.ending == Ending::failed ? ExitStatus::failed : ExitStatus::frames_lost,
                     std::format("{}. The {} frames until then are safe in {}{}", outcome.reason,
                                 counters.frames_expected, files.back(),
                                 files.size() > 1 ? " and the files before it" : ""));
    } else if (counters.frames_lost()) {
        summary.status = ExitStatus::frames_lost;
    }
    return summary;
}

}  // namespace

Summary run_acquire(const Invocation& call) {
    return run_job(call, take_run);
}

Summary run_dark(const Invocation& call) {
    return run_job(call, take_dark);
}

Summary run_record(const Invocation& call) {
    return run_job(call, take_capture);
}

}  // namespace fccd
