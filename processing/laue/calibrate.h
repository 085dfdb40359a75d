#pragma once

#include "processing/laue/indexer.h"

namespace fccd::laue {

struct Calibrated {
    Calibration geometry{};
    /// Standard errors of the distance, the centre and the two tilts.
    std::array<double, 5> errors{};
    /// The orientation of the calibrant, and its spots.
    Candidate grain{};
};

/// Fits the geometry to the pattern of an unstrained crystal, from a rough `start` whose pixel size is kept.
/// Throws InputError if no orientation explains the peaks.
[[nodiscard]] Calibrated calibrate(std::span<const Peak> peaks, const Crystal& crystal,
                                   const Calibration& start);

}  // namespace fccd::laue
