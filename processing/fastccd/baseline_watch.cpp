#include "processing/fastccd/baseline_watch.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fccd {
namespace {

constexpr std::size_t sampled_row_pairs = 8;
constexpr float alarm_sigmas = 1.5F;
constexpr float lit_sigmas = 6;
/// With fewer unlit pixels than this, a channel's mean is too rough to judge.
constexpr std::int32_t least_samples = 30;
/// So low that every word counts as lit, and is left out.
constexpr std::int32_t unknown_level = -0x10000;

}  // namespace

BaselineWatch::BaselineWatch(const Dark& dark) {
    const Geometry& geometry = dark.geometry;
    const std::size_t pair_words = 2 * geometry.columns();
    const std::size_t pairs = std::min(sampled_row_pairs, geometry.rows() / 2);
    first_word_ = (geometry.rows() / 2 - pairs) / 2 * pair_words;
    levels_.assign(pairs * pair_words, unknown_level);

    std::array<float, slots> samples{};
    for (std::size_t word = 0; word < levels_.size(); ++word) {
        const std::size_t pixel = geometry.pixel_of_word(first_word_ + word);
        const float mean = dark.ranges[0].mean[pixel];
        const float noise = dark.ranges[0].noise[pixel];
        if (std::abs(mean) + std::abs(noise) <= 2 * pixel_word::adc_mask && dark.pixel_mask[pixel] == 0) {
            levels_[word] = static_cast<std::int32_t>(std::lround(mean));
            noise_.at(word % slots) += noise;
            ++samples.at(word % slots);
        }
    }
    for (std::size_t slot = 0; slot < slots; ++slot) {
        noise_.at(slot) = std::max(noise_.at(slot) / std::max(samples.at(slot), 1.0F), 1.0F);
        lit_from_.at(slot) = static_cast<std::int32_t>(lit_sigmas * noise_.at(slot));
    }
}

std::optional<BaselineShift> BaselineWatch::check(std::span<const std::uint16_t> words) const {
    std::array<std::int32_t, slots> sums{};
    std::array<std::int32_t, slots> samples{};
    for (std::size_t conversion = 0; conversion < levels_.size(); conversion += slots) {
        for (std::size_t slot = 0; slot < slots; ++slot) {
            const std::uint16_t sent = words[first_word_ + conversion + slot];
            const std::int32_t excess = std::rotl(sent, 8) - levels_[conversion + slot];
            const std::int32_t unlit = excess < lit_from_[slot] ? 1 : 0;
            sums[slot] += excess * unlit;
            samples[slot] += unlit;
        }
    }
    std::optional<BaselineShift> worst;
    for (std::size_t slot = 0; slot < slots; ++slot) {
        const float counts = static_cast<float>(sums[slot]) / static_cast<float>(std::max(samples[slot], 1));
        const float sigmas = counts / noise_[slot];
        if (samples[slot] >= least_samples &&
            std::abs(sigmas) > (worst ? std::abs(worst->sigmas) : alarm_sigmas)) {
            const std::size_t channel =
                Geometry::channel_of_slot(slot) + slot / 8 % 2 * Geometry::channels_per_half;
            worst = {static_cast<std::uint32_t>(channel), counts, sigmas};
        }
    }
    return worst;
}

}  // namespace fccd
