#include "daemon/acquisition/take_dark.h"

#include "daemon/acquisition/dark_job.h"
#include "processing/fastccd/dark_file.h"

namespace fccd {

Outcome take_dark(MPIFCCD& engine, const Request& request) {
    const Settings& settings = request.settings;
    const FramePlan plan = plan_frames(settings);
    const Geometry& geometry = plan.format.geometry();
    const std::filesystem::path path = settings.required("out");

    Dark dark{geometry};
    std::unique_ptr<OutputFile> output;
    engine.together([&] {
        if (engine.runs_sink()) {
            refuse_same_file(path, request.capture.value_or(""));
            refuse_same_file(path, settings.text("extend"));
            output = std::make_unique<OutputFile>(path, settings.flag("overwrite"));
            if (!settings.text("extend").empty()) {
                dark = load_dark(settings.text("extend"), geometry);
            }
        }
    });

    CameraJob job{engine, settings, request.capture};
    Ledger ledger;
    DarkSink sink{ledger};
    const auto stage = std::make_shared<DarkStage>(geometry);
    {
        const auto progress = output ? std::make_unique<ProgressLine>(ledger) : nullptr;
        job.stream(plan, stage, &sink, request.stop);
    }
    const std::vector<DarkSums> sums = combine_dark_sums(engine, *stage);
    if (!output) {
        return {};
    }

    sink.count_missing_before(ledger.source().frames);
    Outcome outcome = Outcome::from(ledger);
    if (outcome.counters.frames_whole < 2) {
        throw InputError{
            "a dark needs at least 2 whole frames, and {} of these {} are whole. Take more; 100 is usual",
            outcome.counters.frames_whole, outcome.counters.frames_expected};
    }
    fill_in_dark(dark, sums,
                 {.geometry = geometry,
                  .frames = outcome.counters.frames_whole,
                  .timestamp = sink.first_timestamp(),
                  .exposure_s = settings.real("exposure")});
    save_dark(*output, dark);
    outcome.files = {path};
    outcome.size_bytes = output->size_bytes();
    outcome.elapsed = ledger.elapsed();
    return outcome;
}

}  // namespace fccd
