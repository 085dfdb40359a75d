#include "processing/mosaic/illumination.h"

#include <bit>
#include <numeric>

#include "processing/core/vectorised.h"

namespace fccd::mosaic {
namespace {

FCCD_VECTORISED void accumulate(std::span<const float> values, float scale, double* __restrict sums,
                                float* __restrict least, float* __restrict greatest) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        const float value = std::abs(values[i]) * scale < 0x1p40F ? values[i] : 0;
        sums[i] += std::rint(value * scale);
        least[i] = value < least[i] ? value : least[i];
        greatest[i] = value > greatest[i] ? value : greatest[i];
    }
}

/// Turns the bits of a float into a number that falls as the float rises, and back again.
std::uint32_t falling(std::uint32_t bits) {
    return bits >> 31U != 0 ? bits : bits ^ 0x7FFFFFFFU;
}

/// Finds the least of each value among all who share the work, or with a `sign` of -1 the greatest.
void combine_least(std::span<float> values, float sign, const IlluminationSums::Combine& combine) {
    std::vector<std::uint64_t> words(values.size());
    std::ranges::transform(values, words.begin(), [sign](float value) {
        return falling(std::bit_cast<std::uint32_t>(sign * value));
    });
    combine(words, false);
    std::ranges::transform(words, values.begin(), [sign](std::uint64_t word) {
        return sign * std::bit_cast<float>(falling(static_cast<std::uint32_t>(word)));
    });
}

/// One bright speck would lift the mean, and so be printed dark on every tile. So the greatest value counts
/// as at most three times as far over the least as the mean of the others is.
double tempered_mean(double sum, double count, double least, double greatest) {
    const double others = (sum - greatest) / std::max(count - 1, 1.0);
    return (sum - std::max(greatest - (least + 3 * (others - least)), 0.0)) / count;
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
    : sums_(sample.box.area()), least_(sums_.size(), INFINITY), greatest_(sums_.size(), -INFINITY) {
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
        accumulate(row, scale_, &sums_[y * row.size()], &least_[y * row.size()], &greatest_[y * row.size()]);
    }
    ++planes_;
}

Correction IlluminationSums::finish(const Combine& combine) && {
    combine({&planes_, 1}, true);
    constexpr std::size_t piece = std::size_t{1} << 18U;
    std::vector<std::uint64_t> words;
    for (std::size_t first = 0; first < sums_.size(); first += piece) {
        words.resize(std::min(piece, sums_.size() - first));
        std::ranges::transform(std::span{sums_}.subspan(first, words.size()), words.begin(), [](double sum) {
            return static_cast<std::uint64_t>(static_cast<std::int64_t>(sum));
        });
        combine(words, true);
        const auto least = std::span{least_}.subspan(first, words.size());
        const auto greatest = std::span{greatest_}.subspan(first, words.size());
        combine_least(least, 1, combine);
        combine_least(greatest, -1, combine);
        for (std::size_t i = 0; i < words.size(); ++i) {
            const double sum = static_cast<double>(static_cast<std::int64_t>(words[i])) / scale_;
            greatest[i] =
                static_cast<float>(tempered_mean(sum, static_cast<double>(planes_), least[i], greatest[i]));
        }
    }
    sums_ = std::vector<double>{};
    return correction_from(std::move(greatest_), std::move(least_));  // which holds the means by now
}

}  // namespace fccd::mosaic
