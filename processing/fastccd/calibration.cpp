#include "processing/fastccd/calibration.h"

#include <algorithm>
#include <cmath>

#include "processing/fastccd/kernels.h"

namespace fccd {
namespace {

std::uint16_t level_of(float mean) {
    const bool known = mean >= 0 && mean <= pixel_word::adc_mask;
    return known ? static_cast<std::uint16_t>(std::floor(static_cast<double>(mean) + 0.5))
                 : Calibration::no_level;
}

}  // namespace

std::vector<float> threshold_image(const Dark& dark, double sigma) {
    const Dark::Range& sensitive = dark.ranges[0];
    std::vector<float> threshold(sensitive.mean.size());
    std::ranges::transform(
        sensitive.mean, sensitive.noise, threshold.begin(),
        [sigma](double mean, double noise) { return static_cast<float>(mean + sigma * noise); });
    return threshold;
}

Calibration::Calibration(const Dark& dark, double sigma,
                         std::array<std::int32_t, pixel_word::ranges> multipliers)
    : threshold_(dark.geometry.pixels()), multipliers_{multipliers} {
    for (std::size_t range = 0; range < pixel_word::ranges; ++range) {
        const std::vector<float>& mean = dark.ranges.at(range).mean;
        levels_.at(range).resize(mean.size());
        std::ranges::transform(mean, levels_.at(range).begin(), level_of);
    }
    const std::vector<float> exact = threshold_image(dark, sigma);
    for (std::size_t pixel = 0; pixel < exact.size(); ++pixel) {
        std::uint16_t& level = levels_[0][pixel];
        if (level == no_level || std::isnan(exact[pixel])) {
            level = no_level;  // its threshold stays 0, so that every frame lists it as unknown
        } else {
            const float least = std::max(std::ceil(exact[pixel]), static_cast<float>(level + 1));
            threshold_[pixel] = static_cast<std::uint16_t>(std::min<float>(least, pixel_word::bad_bit));
        }
    }
}

void Calibration::subtract(std::span<std::uint16_t> image, std::span<float> values, Counters& counters,
                           const std::function<void(std::size_t, const Correction&)>& corrected) const {
    kernels::subtract(image, level(), values);
    kernels::for_each_flagged(level(), [&](std::size_t pixel_without_dark) {
        std::uint16_t& word = image[pixel_without_dark];
        word |= word < pixel_word::bad_bit ? pixel_word::bad_bit : 0;
    });
    kernels::for_each_flagged(image, [&](std::size_t pixel) {
        const Correction correction = correct(pixel, image[pixel], counters);
        values[pixel] = correction.value ? static_cast<float>(*correction.value) : NAN;
        corrected(pixel, correction);
    });
}

Calibration::Correction Calibration::correct(std::size_t pixel, std::uint16_t word,
                                             Counters& counters) const {
    const std::size_t range = pixel_word::range_of(word);
    const AlignedVector<std::uint16_t>& own_levels = levels_.at(range);
    const bool has_own_dark = !own_levels.empty() && own_levels[pixel] != no_level;
    const std::uint16_t level = has_own_dark ? own_levels[pixel] : levels_[0][pixel];
    if ((word & pixel_word::bad_bit) != 0 || level == no_level) {
        ++counters.pixels_bad;
        return {std::nullopt, true};
    }
    ++(range == 0 ? counters.pixels_gain_code_01 : counters.pixels_coarse);
    counters.pixels_without_dark += has_own_dark ? 0 : 1;
    return {((word & pixel_word::adc_mask) - level) * multipliers_.at(range), range == 0 || !has_own_dark};
}

}  // namespace fccd
