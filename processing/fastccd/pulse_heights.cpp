#include "processing/fastccd/pulse_heights.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace fccd {
namespace {

/// A large frame is sampled. The step is odd, so that it does not fall in with the channels.
std::size_t step_through(std::size_t pixels) {
    return pixels / 150'000 | 1U;
}

}  // namespace

PulseHeights PulseHeights::of(std::span<const float> values, std::span<const float> scale, double first_edge,
                              double bin_width, std::size_t bins) {
    PulseHeights heights{first_edge, bin_width, std::vector<double>(bins)};
    const double per_bin = 1 / bin_width;
    const std::size_t step = step_through(values.size());
    double known = 0;
    for (std::size_t pixel = 0; pixel < values.size(); pixel += step) {
        const double place =
            ((scale.empty() ? values[pixel] : values[pixel] / scale[pixel]) - first_edge) * per_bin;
        known += std::isnan(values[pixel]) ? 0 : 1;
        if (place >= 0 && place < static_cast<double>(bins)) {
            ++heights.shares[static_cast<std::size_t>(place)];
        }
    }
    for (double& share : heights.shares) {
        share /= std::max(known, 1.0);
    }
    return heights;
}

double occupancy_at(double sigma, std::span<const float> values, std::span<const float> dark,
                    std::span<const float> noise) {
    const std::size_t step = step_through(values.size());
    std::size_t known = 0;
    std::size_t kept = 0;
    for (std::size_t pixel = 0; pixel < values.size(); pixel += step) {
        if (const float value = values[pixel]; !std::isnan(value)) {
            const float word = value + std::floor(dark[pixel] + 0.5F);
            ++known;
            kept += static_cast<std::size_t>(word >= static_cast<float>(dark[pixel] + sigma * noise[pixel])) &
                    static_cast<std::size_t>(value > 0);
        }
    }
    return known > 0 ? static_cast<double>(kept) / static_cast<double>(known) : NAN;
}

}  // namespace fccd
