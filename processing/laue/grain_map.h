#pragma once

#include <span>
#include <vector>

#include "processing/laue/map_info.h"
#include "processing/laue/phase.h"

namespace fccd::laue {

/// What one cell of a map shows. `phase` is null where nothing was indexed.
struct Crystallite {
    const Phase* phase = nullptr;
    const Mat33* orientation = nullptr;
};

/// In rising order of rank.
enum class Boundary : std::uint8_t { none, low_angle, high_angle, twin, phase };

/// What follows from comparing each cell with its four neighbours. NaN where nothing was indexed.
struct GrainMap {
    GrainMap(const Grid& grid, std::span<const Crystallite> cells);

    /// The mean misorientation to the neighbours within 5 degrees.
    std::vector<float> kernel_average;
    /// The highest kind of Boundary to the next column or the next row.
    std::vector<float> boundary;
    /// Cells that are joined by misorientations under 5 degrees have one number.
    std::vector<float> grain;
    /// The misorientation to the mean of its grain.
    std::vector<float> deviation;
};

}  // namespace fccd::laue
