#include "tools/emulator/sensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "processing/fastccd/pixel_word.h"
#include "tools/emulator/random.h"

namespace fccd {
namespace {

constexpr std::size_t table_size = std::size_t{1} << 20U;
constexpr float full_scale = pixel_word::adc_mask;

struct GainRange {
    std::uint16_t bits;
    float counts_per_charge;
    float pedestal_offset;
};

constexpr std::array<GainRange, pixel_word::ranges> gain_ranges{
    {{0, 1, 0}, {pixel_word::gain_x4, 0.25F, -150}, {pixel_word::gain_x8, 0.125F, -260}}};

std::uint16_t convert(float idle, float charge, const GainRange& range) {
    const float level = idle + range.pedestal_offset + charge * range.counts_per_charge;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): right for what is not negative, and it vectorises
    const auto counts = static_cast<std::int32_t>(level + 0.5F);
    return std::rotl(
        static_cast<std::uint16_t>(std::clamp<std::int32_t>(counts, 0, pixel_word::adc_mask) | range.bits),
        8);
}

}  // namespace

GaussianTable::GaussianTable(std::uint64_t seed) : values_(table_size) {
    double squares = 0;
    for (std::size_t i = 0; i < table_size; i += 2) {
        const double radius = std::sqrt(-2 * std::log(1 - uniform_from(hash_of(seed, Use::gaussians, i))));
        const double angle = 2 * std::numbers::pi * uniform_from(hash_of(seed, Use::gaussians, i + 1));
        values_[i] = static_cast<float>(radius * std::cos(angle));
        values_[i + 1] = static_cast<float>(radius * std::sin(angle));
        squares += radius * radius;
    }
    // A slow decay adds up hundreds of draws, which would magnify any bias of the table.
    const double mean = std::reduce(values_.begin(), values_.end(), 0.0) / table_size;
    const double deviation = std::sqrt(squares / table_size - mean * mean);
    for (float& value : values_) {
        value = static_cast<float>((value - mean) / deviation);
    }
    values_.resize(table_size + longest_run);
    std::copy_n(values_.begin(), longest_run, values_.begin() + table_size);
}

std::span<const float> GaussianTable::run(std::uint64_t hash, std::size_t count) const {
    return std::span{values_}.subspan(hash % table_size, count);
}

Sensor::Sensor(const Geometry& geometry, std::uint64_t seed)
    : geometry_{geometry},
      seed_{seed},
      gaussians_{seed},
      pedestal_(geometry.pixels()),
      noise_(geometry.pixels()) {
    const auto draw = [seed](Use use, std::size_t which, float low, float high) {
        return std::lerp(low, high, static_cast<float>(uniform_from(hash_of(seed, use, which))));
    };
    for (std::size_t word = 0; word < geometry.pixels(); ++word) {
        const std::size_t channel = geometry.pixels() + word % Geometry::conversion_words;
        pedestal_[word] = draw(Use::pedestal, channel, 4000, 4200) + draw(Use::pedestal, word, -8, 8);
        noise_[word] = draw(Use::noise_level, channel, 4.5F, 6.5F);
    }
}

void Sensor::read_out(std::size_t first_word, std::span<const float> charge, std::uint64_t noise_key,
                      std::size_t range, std::span<std::uint16_t> words) const {
    const auto noise = gaussians_.run(hash_of(seed_, Use::noise, noise_key, first_word), words.size());
    const auto idle = [&](std::size_t i) {
        return pedestal_[first_word + i] + noise_[first_word + i] * noise[i];
    };
    const GainRange forced = gain_ranges.at(range);
    for (std::size_t i = 0; i < words.size(); ++i) {
        words[i] = convert(idle(i), charge[i], forced);
    }
    constexpr std::uint16_t clipped = std::rotl(pixel_word::adc_mask, 8);
    if (range != 0 || std::ranges::count(words, clipped) == 0) {
        return;
    }
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (words[i] == clipped) {
            const bool fits_x4 = idle(i) + charge[i] * gain_ranges[1].counts_per_charge < full_scale;
            words[i] = convert(idle(i), charge[i], gain_ranges.at(fits_x4 ? 1 : 2));
        }
    }
}

}  // namespace fccd
