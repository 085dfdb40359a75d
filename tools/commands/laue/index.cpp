#include "epics/network.h"
#include "mpifccd/mpifccd.h"
#include "processing/core/log.h"
#include "processing/core/parallel.h"
#include "processing/core/stopwatch.h"
#include "processing/laue/pattern_stage.h"
#include "processing/laue/scan_source.h"
#include "tools/commands/laue/commands.h"
#include "tools/commands/laue/progress_pvs.h"

namespace fccd {
namespace {

using laue::Grain;
using laue::Pattern;

/// Patterns can take a millisecond, so each rank holds enough to work through the engine's sleeps.
constexpr std::size_t depth = 8;

std::string json_number(double value) {
    return std::isfinite(value) ? std::format("{:.10g}", value) : "null";
}

std::string json_list(std::span<const double> values) {
    std::string text;
    for (const double value : values) {
        text += (text.empty() ? "[" : ",") + json_number(value);
    }
    return std::isnan(values.front()) ? "null" : text + "]";
}

std::string grain_json(const Grain& grain, const std::string& phase) {
    std::string text = std::format(
        R"({{"phase":{},"ub":[{},{},{}],"spots":{},"spots_shared":{},"spots_predicted":{},"residual_px":{},"score":{},)"
        R"("suspect":{},"doubts":"{}","twin_of":{},"equivalent_strain":{},"von_mises":{})",
        json_string(phase), json_list(grain.ub[0]), json_list(grain.ub[1]), json_list(grain.ub[2]),
        grain.spots, grain.spots_shared, grain.spots_predicted, json_number(grain.residual_px),
        json_number(grain.score), grain.doubts != 0, grain.doubt_text(),
        json_number(grain.twin_of < 0 ? laue::missing : grain.twin_of), json_number(grain.equivalent_strain),
        json_number(grain.von_mises));
    for_each_tensor(grain, [&](const std::string& name, const laue::Tensor& tensor) {
        text += std::format(R"(,"{}":{})", name, json_list(tensor));
    });
    return text + "}";
}

std::string pattern_json(const Pattern& pattern, std::span<const laue::Phase> phases) {
    std::string grains;
    for (const Grain& grain : pattern.grains) {
        grains += (grains.empty() ? "" : ",") + grain_json(grain, phases[grain.phase].name);
    }
    const laue::Point& point = pattern.point;
    return std::format(
        R"({{"file":{},"frame":{},"x":{},"y":{},"status":"{}","note":{},"peaks":{},"grains":[{}]}})",
        json_string(pattern.file), point.frame, json_number(point.x), json_number(point.y),
        name_of(point.status), json_string(pattern.note), point.peaks, grains);
}

std::vector<std::string> grain_lines(const Pattern& pattern, std::span<const laue::Phase> phases) {
    std::vector<std::string> lines;
    lines.reserve(pattern.grains.size());
    for (const Grain& grain : pattern.grains) {
        lines.push_back(std::format(
            "{}: {} of {} spots, residual {:.2f} px, score {:.0f}, equivalent strain {:.2f}e-3{}{}",
            phases[grain.phase].name, grain.spots, grain.spots_predicted, grain.residual_px, grain.score,
            grain.equivalent_strain, grain.doubts != 0 ? ", suspect: " : "", grain.doubt_text()));
    }
    return lines;
}

/// The dilatation is not measured. Only in a cubic crystal does it leave the deviatoric stress as it is.
std::string stress_kind(const Settings& settings, std::span<const laue::Phase> phases) {
    if (settings.text("stiffness").empty()) {
        return {};
    }
    if (settings.flag("free_surface")) {
        return "with a free surface";
    }
    return std::ranges::all_of(phases, &laue::Phase::cubic) ? "deviatoric" : "approximate";
}

/// The sink rank's part: the outputs, and what the user sees.
class Results {
public:
    Results(const Settings& settings, laue::ScanDescription description)
        : description_{std::move(description)},
          stress_{stress_kind(settings, description_.phases)},
          sink_{settings, description_,
                [this](const Pattern& pattern, const laue::Tally& tally) { show(pattern, tally); }} {
        if (!settings.text("prefix").empty()) {
            pvs_.emplace(settings);
        }
    }

    [[nodiscard]] laue::ScanSink& sink() { return sink_; }

    Summary finish(bool complete) {
        log::clear_progress();
        sink_.finish(complete);
        if (pvs_) {
            pvs_->show_end(complete);
        }
        const laue::Tally& tally = sink_.tally();
        Summary summary;
        summary.add("points", tally.done());
        for (std::size_t i = 0; i < tally.points.size(); ++i) {
            summary.add(std::format("points_{}", laue::status_names.at(i)), tally.points.at(i));
        }
        summary.add("points_resumed", tally.resumed);
        summary.add("points_unplaced", tally.unplaced);
        summary.add("grains", tally.grains);
        summary.add("grains_suspect", tally.suspect_grains);
        if (tally.done() == 1) {
            summary.add("grain", first_grains_);
        }
        if (!stress_.empty()) {
            summary.add("stress", stress_);
        }
        summary.add("complete", complete);
        summary.add("analysis_seconds", tally.analysis_seconds);
        summary.add("seconds", seconds());
        summary.add("files", sink_.outputs());
        summary.add_list(
            "patterns", [path = sink_.outputs().front(), phases = description_.phases](const auto& emit) {
                const laue::ResultReader reader{path};
                reader.read(0, reader.points(), false,
                            [&](const Pattern& pattern) { emit(pattern_json(pattern, phases)); });
            });
        if (!complete) {
            log::warning("the scan was interrupted. Add --resume to go on with it");
        }
        summary.status =
            complete && tally.of(laue::Status::unreadable) == 0 ? ExitStatus::done : ExitStatus::frames_lost;
        return summary;
    }

private:
    [[nodiscard]] double seconds() const { return watch_.seconds(); }

    void show(const Pattern& pattern, const laue::Tally& tally) {
        const double rate = static_cast<double>(tally.done() - tally.resumed) / seconds();
        if (tally.done() == 1) {
            first_grains_ = grain_lines(pattern, description_.phases);
        } else {
            log::progress(std::format("{}{} points, {} indexed, {:.1f} a second", tally.done(),
                                      tally.expected > 0 ? std::format(" of {}", tally.expected) : "",
                                      tally.of(laue::Status::indexed), rate));
        }
        if (pvs_) {
            pvs_->show(pattern, tally, rate);
        }
    }

    Stopwatch watch_;
    laue::ScanDescription description_;
    std::string stress_;
    laue::ScanSink sink_;
    std::optional<LaueProgressPvs> pvs_;
    std::vector<std::string> first_grains_;
};

void remember_earlier_points(const Settings& settings, laue::ScanSource& source) {
    if (const std::string& out = settings.text("out");
        settings.flag("resume") && std::filesystem::exists(out)) {
        const laue::ResultReader earlier{out};
        earlier.read(0, earlier.points(), false, [&](const Pattern& pattern) { source.remember(pattern); });
    }
}

/// What the source rank knows, for the sink rank.
bool from_source(MPIFCCD& engine, bool fact) {
    std::array<std::uint64_t, 1> value{fact ? 1U : 0U};
    engine.reduce(value, Reduction::max);
    return value[0] != 0;
}

}  // namespace

Summary run_laue_index(const Invocation& call) {
    const Settings& settings = call.settings;
    MPIFCCD& engine = call.engine;
    std::shared_ptr<laue::PatternStage> stage;
    std::optional<laue::ScanSource> source;
    std::optional<Results> results;
    engine.together([&] {
        if (engine.runs_sink() && !settings.text("prefix").empty()) {
            configure_epics_network(settings);
        }
        stage = std::make_shared<laue::PatternStage>(settings);
        if (engine.runs_source()) {
            remember_earlier_points(settings, source.emplace(settings, call.inputs, stage->layout()));
        }
    });
    if (OutputFile::is_being_written(call.inputs.back())) {
        give_way_to_storage();
    }
    const bool live = from_source(engine, source && source->live());
    engine.together([&] {
        if (engine.runs_sink()) {
            results.emplace(settings, stage->description(settings));
        }
        if (results && live) {
            results->sink().publish();
        }
    });

    BufferPool slots{(depth + 1) * engine.ranks()};
    engine.stream({.source = source ? &*source : nullptr,
                   .slots = source ? &slots : nullptr,
                   .stage = stage,
                   .sink = results ? &results->sink() : nullptr,
                   .depth = depth,
                   .least_sleep = std::chrono::milliseconds{1},
                   .deadline = std::chrono::duration<double>{settings.real("rank_timeout")},
                   .stop = &call.stop});
    const bool complete = from_source(engine, source && source->finished());
    return results ? results->finish(complete) : Summary{};
}

}  // namespace fccd
