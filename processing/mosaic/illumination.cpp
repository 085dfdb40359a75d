#include "processing/mosaic/illumination.h"

#include <bit>
#include <numeric>

#include "processing/mosaic/vectorised.h"

namespace fccd::mosaic {
namespace {

FCCD_VECTORISED void accumulate(std::span<const float> values, float scale, double* __restrict sums,
                                float* __restrict least) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        const float value = std::abs(values[i]) * scale < 0x1p40F ? values[i] : 0;
        sums[i] += std::rint(value * scale);
        least[i] = value < least[i] ? value : least[i];
    }
}

/// Turns the bits of a float into a number that falls as the float rises, and back again.
std::uint32_t falling(std::uint32_t bits) {
    return bits >> 31U != 0 ? bits : bits ^ 0x7FFFFFFFU;
}

}  // namespace

Correction correction_from(std::vector<float> flat, std::vector<float> offset) {
    const auto mean = [](std::span<const float> values) {
        return std::reduce(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    };
    const double floor = mean(offset);
    const double height = mean(flat) - floor;
    for (std::size_t i = 0; i < flat.size(); ++i) {
        const double own = flat[i] - offset[i];
        flat[i] = height > 0 && own >= height / 100 ? static_cast<float>(height / own) : 1;
        offset[i] = static_cast<float>(floor - double{offset[i]} * flat[i]);
    }
    return {std::move(flat), std::move(offset)};
}

bool holds_the_specimen(const Correction& estimate, std::size_t columns) {
    constexpr std::size_t apart = 8;
    std::size_t jumps = 0;
    for (std::size_t row = 0; row < estimate.gain.size(); row += columns) {
        for (std::size_t i = row + apart; i < row + columns; ++i) {
            const auto [less, more] = std::minmax(estimate.gain[i - apart], estimate.gain[i]);
            jumps += more > 3 * less ? 1 : 0;
        }
    }
    return 300 * jumps > estimate.gain.size();
}

IlluminationSums::IlluminationSums(const TileView& sample)
    : sums_(sample.box.area()), least_(sums_.size(), INFINITY) {
    if (sample.type == SampleType::f32) {
        const Patch all = sample.crop(sample.box);
        const float largest =
            std::abs(std::ranges::max(all.values, {}, [](float value) { return std::abs(value); }));
        scale_ = std::ldexp(1.0F, 20 - (largest > 1e-30F ? std::ilogb(largest) : 0));
    }
}

void IlluminationSums::add(const TileView& plane) {
    std::vector<float> row(plane.box.columns());
    for (Index y = 0; y < plane.box.bottom; ++y) {
        plane.read(0, y, row);
        accumulate(row, scale_, &sums_[y * row.size()], &least_[y * row.size()]);
    }
    ++planes_;
}

Correction IlluminationSums::finish(const Combine& combine) && {
    combine({&planes_, 1}, true);
    constexpr std::size_t piece = std::size_t{1} << 18U;
    std::vector<float> mean(sums_.size());
    std::vector<std::uint64_t> words;
    for (std::size_t first = 0; first < sums_.size(); first += piece) {
        words.resize(std::min(piece, sums_.size() - first));
        std::ranges::transform(std::span{sums_}.subspan(first, words.size()), words.begin(), [](double sum) {
            return static_cast<std::uint64_t>(static_cast<std::int64_t>(sum));
        });
        combine(words, true);
        std::ranges::transform(words, &mean[first], [&](std::uint64_t sum) {
            return static_cast<float>(static_cast<double>(static_cast<std::int64_t>(sum)) /
                                      static_cast<double>(planes_) / scale_);
        });
        std::ranges::transform(std::span{least_}.subspan(first, words.size()), words.begin(),
                               [](float value) { return falling(std::bit_cast<std::uint32_t>(value)); });
        combine(words, false);
        std::ranges::transform(words, &least_[first], [](std::uint64_t word) {
            return std::bit_cast<float>(falling(static_cast<std::uint32_t>(word)));
        });
    }
    sums_ = std::vector<double>{};
    return correction_from(std::move(mean), std::move(least_));
}

}  // namespace fccd::mosaic
