#pragma once

#include "processing/io/text_file.h"
#include "processing/warp/mapping.h"

namespace fccd::warp {

/// The active, fully placed points of a BigWarp landmark file, in the file's own units.
struct Landmarks {
    std::vector<ControlPoint> points;
    /// Rows that are switched off, or placed in one image only.
    std::size_t skipped = 0;
    /// Whether any point has another z in the fixed image than in the moving one.
    bool moves_in_z = false;
};

/// Throws InputError, naming the line.
[[nodiscard]] Landmarks parse_landmarks(const TextFile& file);

}  // namespace fccd::warp
