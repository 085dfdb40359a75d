#include "processing/fastccd/dark_stage.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "processing/fastccd/frame.h"

namespace fccd {
namespace {

using kernels::ShortSums;

/// Of the values that are not NaN, but at least 1, which is the converter's own step.
float typical(std::vector<float> values) {
    std::erase_if(values, [](float value) { return std::isnan(value); });
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? 1 : std::max(*middle, 1.0F);
}

}  // namespace

void DarkStage::process(std::span<std::byte> item, Buffer& result) {
    result.append(item.first(sizeof(FrameHeader)));
    if (from_bytes<FrameHeader>(item).lost.any()) {
        return;
    }
    const auto words = pixel_words(item, geometry_);
    if (add(words, 0)) {
        saw_coarse_words_ = true;
        add(words, 1);
        add(words, 2);
    }
}

bool DarkStage::add(std::span<const std::uint16_t> words, std::size_t range) {
    Range& sums = allocated(range);
    const bool any_coarse = kernels::accumulate(words, range, sums.recent);
    if (++sums.recent_frames == ShortSums::max_frames) {
        carry(sums);
    }
    return any_coarse;
}

DarkStage::Range& DarkStage::allocated(std::size_t range) {
    Range& sums = ranges_.at(range);
    const std::size_t pixels = geometry_.pixels();
    for (auto* plane : {&sums.recent.sum, &sums.recent.squares}) {
        plane->resize(pixels);
    }
    for (auto* plane : {&sums.recent.highest, &sums.recent.deepest}) {
        plane->resize(pixels);
    }
    for (auto* plane : {&sums.total.samples, &sums.total.sum, &sums.total.squares}) {
        plane->resize(pixels);
    }
    return sums;
}

void DarkStage::carry(Range& range) {
    for (std::size_t word = 0; word < range.recent.sum.size(); ++word) {
        const std::uint32_t counted_sum = std::exchange(range.recent.sum[word], 0);
        range.total.samples[word] += counted_sum >> ShortSums::count_shift;
        range.total.sum[word] += counted_sum & ((1U << ShortSums::count_shift) - 1);
        range.total.squares[word] += std::exchange(range.recent.squares[word], 0);
    }
    range.recent_frames = 0;
}

DarkSums DarkStage::take_sums(std::size_t range) {
    Range sums = std::exchange(allocated(range), {});
    carry(sums);
    sums.total.highest.assign(sums.recent.highest.begin(), sums.recent.highest.end());
    sums.total.deepest.assign(sums.recent.deepest.begin(), sums.recent.deepest.end());
    return std::move(sums.total);
}

Dark::Range dark_images(const Geometry& geometry, const DarkSums& sums) {
    if (std::ranges::max(sums.samples) < 2) {
        return {};
    }
    const std::vector<float> unknown(geometry.pixels(), std::numeric_limits<float>::quiet_NaN());
    Dark::Range images{unknown, unknown};
    for (std::size_t word = 0; word < geometry.pixels(); ++word) {
        if (const std::uint64_t samples = sums.samples[word]; samples >= 2) {
            // In integers, since the difference of the two terms is a millionth of either.
            const auto spread =
                __uint128_t{samples} * sums.squares[word] - __uint128_t{sums.sum[word]} * sums.sum[word];
            const std::size_t pixel = geometry.pixel_of_word(word);
            const auto count = static_cast<double>(samples);
            images.mean[pixel] = static_cast<float>(static_cast<double>(sums.sum[word]) / count);
            images.noise[pixel] = static_cast<float>(std::sqrt(static_cast<double>(spread)) / count);
        }
    }
    return images;
}

PixelSurvey survey_pixels(const Geometry& geometry, const DarkSums& sums, const Dark::Range& images) {
    std::vector<float> rise(geometry.pixels());
    std::vector<float> fall(geometry.pixels());
    for (std::size_t word = 0; word < geometry.pixels(); ++word) {
        const std::size_t pixel = geometry.pixel_of_word(word);
        rise[pixel] = static_cast<float>(sums.highest[word]) - images.mean[pixel];
        fall[pixel] = images.mean[pixel] - static_cast<float>(pixel_word::adc_mask - sums.deepest[word]);
    }
    constexpr float far = 6;
    const float noise_limit = far * typical(images.noise);
    const float lopsided_limit = far * typical(fall);

    PixelSurvey survey{.pixel_mask = std::vector<std::uint32_t>(geometry.pixels())};
    for (std::size_t pixel = 0; pixel < geometry.pixels(); ++pixel) {
        const bool dead = std::isnan(images.noise[pixel]) || images.noise[pixel] == 0;
        const bool hit = rise[pixel] - fall[pixel] > lopsided_limit;
        const bool noisy = !hit && images.noise[pixel] > noise_limit;
        survey.dead += dead ? 1 : 0;
        survey.hit += hit ? 1 : 0;
        survey.noisy += noisy ? 1 : 0;
        survey.pixel_mask[pixel] = (dead ? Dark::dead : 0) | (hit || noisy ? Dark::noisy : 0);
    }
    return survey;
}

}  // namespace fccd
