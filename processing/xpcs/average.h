#pragma once

#include <filesystem>

#include "processing/xpcs/result.h"

namespace fccd::xpcs {

struct Average {
    /// Not fitted yet. Its intensity over time is that of the runs one after another, and it has no two-time.
    Result result;
    /// For each run: the root mean square, in its own errors, by which its g2 differs from the median.
    std::vector<double> distances;
    std::vector<bool> kept;
};

/// Averages the results of repeated runs, each weighted by its pairs of frames.
///
/// Among three or more, one is rejected if its distance is over `outlier_limit` times the median distance,
/// and over `outlier_limit` itself. Throws InputError if they differ in their bins or their delays.
[[nodiscard]] Average average_runs(std::span<const std::filesystem::path> files, double outlier_limit);

}  // namespace fccd::xpcs
