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

    /// Histograms each value over its `scale`, or as it is if that is empty.
    [[nodiscard]] static PulseHeights of(std::span<const float> values, std::span<const float> scale,
                                         double first_edge, double bin_width, std::size_t bins);
};

/// The share of the known pixels that a run at `sigma` would keep. `values` are dark-subtracted.
[[nodiscard]] double occupancy_at(double sigma, std::span<const float> values, std::span<const float> dark,
                                  std::span<const float> noise);

}  // namespace fccd
