#include "daemon/acquisition/take_run.h"

#include <cmath>

#include "daemon/acquisition/run_sink.h"
#include "daemon/acquisition/run_storage.h"
#include "processing/core/log.h"
#include "processing/fastccd/dark_file.h"
#include "processing/fastccd/reduction_stage.h"

namespace fccd {
namespace {

StorageOptions storage_options(const Request& request) {
    const Settings& settings = request.settings;
    StorageOptions options{.path = settings.required("out"),
                           .overwrite = settings.flag("overwrite"),
                           .live = !request.capture,
                           .roll_frames = settings.count("roll_frames"),
                           .roll_bytes = settings.count("roll_mib") * mebibyte};
    if (options.live) {
        options.queue_bytes = settings.count("queue_mib") * mebibyte;
    }
    return options;
}

void check_output(const StorageOptions& options, const Request& request) {
    const auto refuse_inputs = [&](const std::filesystem::path& output) {
        refuse_same_file(output, request.settings.text("dark"));
        refuse_same_file(output, request.capture.value_or(""));
    };
    refuse_inputs(options.path);
    std::ranges::for_each(options.check_names(), refuse_inputs);
}

std::optional<Dark> dark_for(const Settings& settings, const Geometry& geometry, Storage storage) {
    const std::string& path = settings.text("dark");
    if (path.empty() && storage == Storage::raw) {
        return std::nullopt;
    }
    if (path.empty()) {
        throw InputError{
            "a {} run needs --dark FILE. Take one with: fccd dark --geometry {} --out dark.h5; or keep "
            "the camera's own words with --storage raw",
            name_of(storage), geometry.text()};
    }
    Dark dark = load_dark(path, geometry);
    const double exposure = settings.real("exposure");
    if (exposure > 0 && dark.exposure_s > 0 && std::abs(exposure / dark.exposure_s - 1) > 0.01) {
        log::warning("{} was taken with an exposure of {} s, but this run has {} s. Take a new dark", path,
                     dark.exposure_s, exposure);
    }
    return dark;
}

RunDescription describe(const Request& request, const Geometry& geometry, const ReductionOptions& reduction,
                        std::optional<Dark> dark) {
    RunDescription description{geometry, reduction.storage, request.settings.values(), std::move(dark)};
    description.parameters["command"] = request.settings.command();
    if (request.capture) {
        description.parameters["capture"] = request.capture->string();
    }
    if (description.dark) {
        description.threshold = threshold_image(*description.dark, reduction.sigma);
    }
    return description;
}

/// The sink rank's part, which ends with the file closed whatever happens.
Outcome stream_to_storage(CameraJob& job, const FramePlan& plan, std::shared_ptr<Stage> stage, Ledger& ledger,
                          RunStorage& storage, const Request& request) {
    std::optional<std::string> failure;
    try {
        const std::optional<Dark>& dark = storage.description().dark;
        RunSink sink{ledger, storage, dark ? dark->timestamp : 0,
                     std::chrono::duration<double, std::ratio<3600>>{request.settings.real("dark_max_age")}};
        const ProgressLine progress{ledger, [&] { return storage.load(); }};
        job.stream(plan, std::move(stage), &sink, request.stop);
        sink.finish();
    } catch (const InputError& error) {
        if (ledger.counters().frames_whole == 0) {
            storage.discard();  // with no whole frame, nothing shows that the geometry was right
            throw;
        }
        failure = error.what();
    } catch (const Error& error) {
        failure = error.what();
    }

    Outcome outcome = Outcome::from(ledger);
    if (failure) {
        outcome.ending = Ending::failed;
        outcome.reason = *failure;
    }
    const bool cut_short = outcome.ending == Ending::failed || outcome.ending == Ending::stopped;
    if (outcome.counters.frames_expected == 0) {
        storage.discard();
        throw Error{"{}; no frame was stored, so there is no file", outcome.reason};
    }
    if (request.capture && cut_short && storage.would_replace_a_file()) {
        storage.discard();
        throw Error{"{}; the older file was left as it was", outcome.reason};
    }

    try {
        storage.close(outcome.ending == Ending::finished || outcome.ending == Ending::stopped,
                      outcome.reason);
    } catch (const Error& error) {
        throw Error{"{}. What was stored until then can be read: close it with fccd repair {}", error.what(),
                    storage.files().back().string()};
    }
    outcome.files = storage.files();
    outcome.size_bytes = storage.size_bytes();
    outcome.elapsed = ledger.elapsed();
    return outcome;
}

}  // namespace

Outcome take_run(MPIFCCD& engine, const Request& request) {
    const FramePlan plan = plan_frames(request.settings);
    const Geometry& geometry = plan.format.geometry();
    const ReductionOptions reduction = ReductionOptions::from(request.settings);
    const StorageOptions output = storage_options(request);

    std::optional<Dark> dark = Dark{geometry};
    engine.together([&] {
        if (engine.runs_sink()) {
            check_output(output, request);
            dark = dark_for(request.settings, geometry, reduction.storage);
        }
    });
    if (dark && reduction.storage != Storage::raw) {
        share_dark(engine, *dark);
    }
    auto stage = std::make_shared<ReductionStage>(geometry, reduction, dark ? &*dark : nullptr);
    CameraJob job{engine, request.settings, request.capture};
    job.prepare(plan.format);

    Ledger ledger;
    std::optional<RunStorage> storage;
    engine.together([&] {
        if (engine.runs_sink()) {
            storage.emplace(output, describe(request, geometry, reduction, std::move(dark)),
                            [&] { return ledger.counters(); });
        }
    });
    if (storage) {
        return stream_to_storage(job, plan, std::move(stage), ledger, *storage, request);
    }
    job.stream(plan, std::move(stage), nullptr, request.stop);
    return {};
}

}  // namespace fccd
