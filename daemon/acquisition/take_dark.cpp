#include "daemon/acquisition/take_dark.h"

#include <algorithm>
#include <cmath>

#include "processing/core/log.h"
#include "processing/fastccd/dark_file.h"
#include "processing/fastccd/dark_stage.h"

namespace fccd {
namespace {

/// Only keeps the books: the sums stay on the ranks until the end.
class DarkSink : public Sink {
public:
    explicit DarkSink(Ledger& ledger) : ledger_{ledger} {}

    void consume(std::span<const std::byte> result) override {
        const auto frame = from_bytes<FrameHeader>(result);
        count_missing_before(frame.index);
        ledger_.count_frames(frame.lost.any() ? FrameStatus::partial : FrameStatus::whole);
        first_timestamp_ = first_timestamp_.value_or(frame.timestamp());
    }

    void report(std::span<const std::byte> status) override { ledger_.receive(status); }

    void count_missing_before(std::uint64_t index) {
        ledger_.count_frames(FrameStatus::missing, index - ledger_.counters().frames_expected);
    }

    [[nodiscard]] double first_timestamp() const { return first_timestamp_.value_or(0); }

private:
    Ledger& ledger_;
    std::optional<double> first_timestamp_;
};

/// The sums of all ranks, for each range that any of them met. They are right on the sink rank only.
std::vector<DarkSums> combine(MPIFCCD& engine, DarkStage& stage) {
    std::vector<std::uint64_t> ranges{stage.saw_coarse_words() ? pixel_word::ranges : 1};
    engine.reduce(ranges, Reduction::max);
    engine.broadcast(ranges);
    std::vector<DarkSums> all;
    for (std::size_t range = 0; range < ranges[0]; ++range) {
        DarkSums& sums = all.emplace_back(stage.take_sums(range));
        for (auto* plane : {&sums.samples, &sums.sum, &sums.squares}) {
            engine.reduce(*plane, Reduction::sum);
        }
        for (auto* plane : {&sums.highest, &sums.deepest}) {
            engine.reduce(*plane, Reduction::max);
        }
    }
    return all;
}

bool covers_most_pixels(const Dark::Range& images) {
    return std::ranges::count_if(images.mean, [](float mean) { return !std::isnan(mean); }) >
           std::ssize(images.mean) / 2;
}

void report_survey(const PixelSurvey& survey) {
    if (survey.hit > 0) {
        log::warning(
            "{} pixels were hit by light or cosmic rays, which inflates their noise and threshold; they are "
            "marked as bad. If they are many, close the shutter, or leave out over-exposed first frames with "
            "--skip-frames",
            survey.hit);
    }
    if (survey.dead + survey.noisy > 0) {
        log::info("marked as bad: {} stuck pixels and {} noisy ones", survey.dead, survey.noisy);
    }
}

/// `dark` starts empty, or as the one that is being extended.
void fill_in(Dark& dark, const std::vector<DarkSums>& sums, const Dark& about_these_frames) {
    for (std::size_t range = 0; range < sums.size(); ++range) {
        Dark::Range images = dark_images(dark.geometry, sums[range]);
        if (!covers_most_pixels(images) && (range == 0 || !dark.ranges.at(range).mean.empty())) {
            continue;
        }
        if (range == 0) {
            PixelSurvey survey = survey_pixels(dark.geometry, sums[range], images);
            report_survey(survey);
            dark.pixel_mask = std::move(survey.pixel_mask);
            dark.frames = about_these_frames.frames;
            dark.timestamp = about_these_frames.timestamp;
            dark.exposure_s = about_these_frames.exposure_s;
        }
        dark.ranges.at(range) = std::move(images);
    }
    if (dark.ranges[0].mean.empty()) {
        throw InputError{
            "fewer than 2 of these frames are in the sensitive gain range, which every dark needs. Take "
            "that range first, then add the forced-gain frames with --extend"};
    }
}

}  // namespace

Outcome take_dark(MPIFCCD& engine, const Request& request) {
    const Settings& settings = request.settings;
    const Geometry geometry = Geometry::parse(settings.required("geometry"));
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

    CameraJob job{engine, request, geometry};
    Ledger ledger;
    DarkSink sink{ledger};
    const auto stage = std::make_shared<DarkStage>(geometry);
    {
        const auto progress = output ? std::make_unique<ProgressLine>(ledger) : nullptr;
        job.stream(stage, &sink);
    }
    const std::vector<DarkSums> sums = combine(engine, *stage);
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
    fill_in(dark, sums,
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
