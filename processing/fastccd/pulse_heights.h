#pragma once

#include <span>
#include <vector>

namespace fccd {

/// A histogram of one dark-subtracted frame, from which a threshold is chosen.
struct PulseHeights {
    double first_edge;
    double bin_width;
    /// The share of the known pixels in each bin. Those beyond either end are in none.
    std::vector<double> shares;

    [[nodiscard]] static PulseHeights of(std::span<const float> heights, double first_edge, double bin_width,
                                         std::size_t bins);
};

/// How far the pixels of a dark-subtracted frame are over their dark, in units of their noise: what a run
/// compares with sigma. A large frame is sampled.
[[nodiscard]] std::vector<float> heights_in_noise(std::span<const float> values, std::span<const float> dark,
                                                  std::span<const float> noise);

/// The share of the known pixels that a run at `sigma` would keep.
[[nodiscard]] double occupancy_at(double sigma, std::span<const float> heights_in_noise);

}  // namespace fccd
