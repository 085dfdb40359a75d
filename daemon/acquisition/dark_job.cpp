#include "daemon/acquisition/dark_job.h"

#include <algorithm>
#include <cmath>

#include "processing/core/log.h"

namespace fccd {
namespace {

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

}  // namespace

std::vector<DarkSums> combine_dark_sums(MPIFCCD& engine, DarkStage& stage) {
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

void fill_in_dark(Dark& dark, const std::vector<DarkSums>& sums, const Dark& about_these_frames) {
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

}  // namespace fccd
