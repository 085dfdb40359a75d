#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "processing/core/parallel.h"
#include "processing/core/stopwatch.h"
#include "processing/features/batch_source.h"
#include "processing/features/batch_stage.h"
#include "processing/features/feature_sink.h"
#include "tools/commands/features/commands.h"

namespace fccd {
namespace {

using namespace features;
using namespace std::chrono_literals;

constexpr std::size_t depth = 4;

std::shared_ptr<BatchStage> make_stage(const Settings& settings, int rank) {
    const Kinds kinds = load_kinds(settings.required("kind"));
    if (kinds.empty()) {
        throw InputError{"--kind names nothing. Give lbp, surf or a plug-in"};
    }
    std::vector<Extractor> back_ends;
    if (settings.text("device") != "cpu") {
        back_ends.emplace_back(kinds, settings.values(),
                               [&](const Kind& kind) { return kind.make(settings.values(), rank); });
    }
    if (settings.text("device") != "gpu") {
        back_ends.emplace_back(kinds, settings.values());
    }
    return std::make_shared<BatchStage>(std::move(back_ends));
}

std::unique_ptr<BatchSource> make_source(const Invocation& call, std::size_t slots) {
    BatchSource::Pace pace{static_cast<std::size_t>(call.engine.ranks()), slots};
    if (call.settings.text("device") != "cpu") {
        pace.batch_time = 200ms;
        pace.batch_bytes = 256 * mebibyte;
    }
    auto source = std::make_unique<BatchSource>(call.inputs, pace);
    const std::string& out = call.settings.required("out");
    for (const std::filesystem::path& input : call.inputs) {
        refuse_same_file(out, input);
    }
    if (FeatureSink::resumes(call.settings)) {
        FeatureReader{out}.read({}, [&](const Record& record) { source->leave_out(record); });
    }
    return source;
}

/// Keeps what was done before a failure, if that costs no older file.
void save_what_there_is(FeatureSink& sink) {
    try {
        if (sink.may_publish() && sink.tally().images > sink.tally().resumed) {
            sink.finish(/*complete=*/false);
            log::info("{} images are saved. Add --resume to go on from there", sink.tally().images);
        }
    } catch (const Error& error) {
        log::warning("{}", error.what());
    }
}

Summary conclude(const Invocation& call, FeatureSink& sink, bool complete, double seconds) {
    const FeatureSink::Tally& tally = sink.tally();
    if (complete && tally.images + tally.skipped == 0) {
        throw InputError{"there is no TIFF, PNG or JPEG file, and no frame, in {}", call.input.string()};
    }
    if (!complete && !sink.may_publish()) {
        throw Error{"interrupted, so the older {} stays as it was", call.settings.text("out")};
    }
    sink.finish(complete);
    Summary summary;
    summary.add("images", tally.images);
    summary.add("images_resumed", tally.resumed);
    summary.add("images_skipped", tally.skipped);
    summary.add("skipped", tally.problems);
    summary.add("complete", complete);
    summary.add("seconds", seconds);
    summary.add("file", call.settings.text("out"));
    if (tally.skipped > tally.problems.size()) {
        log::warning("{} were skipped in all. /skipped in the file lists them", tally.skipped);
    }
    if (!complete) {
        log::warning("the job was interrupted. Add --resume to go on with it");
    }
    summary.status = complete && tally.skipped == 0 ? ExitStatus::done : ExitStatus::frames_lost;
    return summary;
}

}  // namespace

Summary run_features(const Invocation& call) {
    const Stopwatch watch;
    MPIFCCD& engine = call.engine;
    const std::size_t slot_count = (depth + 1) * engine.ranks();
    BufferPool slots{slot_count};
    std::shared_ptr<BatchStage> stage;
    std::unique_ptr<BatchSource> source;
    std::optional<FeatureSink> sink;
    engine.together([&] {
        stage = make_stage(call.settings, engine.rank());
        source = engine.runs_source() ? make_source(call, slot_count) : nullptr;
    });
    engine.together([&] {
        if (engine.runs_sink()) {
            sink.emplace(call.settings, stage->extractor());
        }
    });
    if (std::filesystem::is_regular_file(call.inputs.back()) &&
        OutputFile::is_being_written(call.inputs.back())) {
        give_way_to_storage();
    }
    try {
        engine.stream({.source = source.get(),
                       .slots = source ? &slots : nullptr,
                       .stage = stage,
                       .sink = sink ? &*sink : nullptr,
                       .depth = depth,
                       .least_sleep = 1ms,
                       .deadline = std::chrono::duration<double>{call.settings.real("rank_timeout")},
                       .stop = &call.stop});
    } catch (const std::exception&) {
        if (sink) {
            save_what_there_is(*sink);
        }
        throw;
    }
    log::clear_progress();
    std::array<std::uint64_t, 1> complete{source && source->finished() ? 1U : 0U};
    engine.reduce(complete, Reduction::max);
    return sink ? conclude(call, *sink, complete[0] != 0, watch.seconds()) : Summary{};
}

}  // namespace fccd
