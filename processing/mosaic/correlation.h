#pragma once

#include <functional>

#include "processing/mosaic/pixels.h"

// A shift d puts pixel q of `second` on pixel q + d of `first`.

namespace fccd::mosaic {

/// Over the pixels that two patches share at one shift.
struct OverlapSums {
    double count = 0;
    double first = 0;
    double second = 0;
    double first_squared = 0;
    double second_squared = 0;
    double product = 0;

    // Each is `count` times the statistic.
    [[nodiscard]] double first_variance() const { return first_squared - first * first / count; }
    [[nodiscard]] double second_variance() const { return second_squared - second * second / count; }
    [[nodiscard]] double covariance() const { return product - first * second / count; }
    /// The normalised cross-correlation. NaN if either side is flat.
    [[nodiscard]] double ncc() const;
};

/// Where the parabola through a peak and its two neighbours is highest, from the peak.
[[nodiscard]] inline double vertex_of(double lower, double peak, double upper) {
    return (lower - upper) / (2 * (lower - 2 * peak + upper));
}

/// `within` is a box of `first`.
[[nodiscard]] OverlapSums sum_overlap(const Patch& first, const Patch& second, Index x, Index y,
                                      const Box& within);

/// The NCC at each of the `shifts`, each over its own overlap. It is NaN where that has fewer than
/// `least_pixels`, or is flat. The values should be near 0 on average. Thread-safe.
[[nodiscard]] Patch correlate(const Patch& first, const Patch& second, const Box& shifts, Index least_pixels);

/// Planes with one box. Each is asked for once, and is needed only until the next is.
struct Stack {
    Box box;
    Index planes;
    std::function<const Patch&(Index)> plane;
};

/// The same for stacks. It gives a map for each z shift from `least_z` on, at which plane i of `second` lies
/// on plane i + z of `first`.
[[nodiscard]] std::vector<Patch> correlate(const Stack& first, const Stack& second, const Box& shifts,
                                           Index least_z, Index z_shifts, Index least_pixels);
/// The most memory that this takes beside the stacks.
[[nodiscard]] std::size_t correlation_bytes(const Box& first, const Box& second, const Box& shifts,
                                            Index planes, Index z_shifts);

}  // namespace fccd::mosaic
