#include "processing/fastccd/pulse_heights.h"

#include <algorithm>
#include <cmath>

namespace fccd {
namespace {

/// A large frame is sampled. The step is odd, so that it does not fall in with the channels.
std::size_t step_through(std::size_t pixels) {
    return pixels / 150'000 | 1U;
}

}  // namespace

PulseHeights PulseHeights::of(std::span<const float> heights, double first_edge, double bin_width,
                              std::size_t bins) {
    PulseHeights histogram{first_edge, bin_width, std::vector<double>(bins)};
    const double per_bin = 1 / bin_width;
    const std::size_t step = step_through(heights.size());
    double known = 0;
    for (std::size_t pixel = 0; pixel < heights.size(); pixel += step) {
        const double place = (heights[pixel] - first_edge) * per_bin;
        known += std::isnan(place) ? 0 : 1;
        if (place >= 0 && place < static_cast<double>(bins)) {
            ++histogram.shares[static_cast<std::size_t>(place)];
        }
    }
    for (double& share : histogram.shares) {
        share /= std::max(known, 1.0);
    }
    return histogram;
}

std::vector<float> heights_in_noise(std::span<const float> values, std::span<const float> dark,
                                    std::span<const float> noise) {
    const std::size_t step = step_through(values.size());
    std::vector<float> heights(values.size() / step);
    for (std::size_t pixel = 0; float& height : heights) {
        // A value is the word less the rounded dark.
        const float over_dark = values[pixel] + std::floor(dark[pixel] + 0.5F) - dark[pixel];
        height = over_dark / std::max(noise[pixel], 1e-3F);
        pixel += step;
    }
    return heights;
}

double occupancy_at(double sigma, std::span<const float> heights_in_noise) {
    const auto known =
        std::ranges::count_if(heights_in_noise, [](float height) { return !std::isnan(height); });
    const auto kept =
        std::ranges::count_if(heights_in_noise, [sigma](float height) { return height >= sigma; });
    return known > 0 ? static_cast<double>(kept) / static_cast<double>(known) : NAN;
}

}  // namespace fccd
