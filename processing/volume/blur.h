#pragma once

#include <functional>

#include "processing/volume/stencil.h"

namespace fccd::volume {

/// A weighted sum of the floats about each voxel, none of which is negative.
struct Blur {
    std::function<void(const VoxelView& input, const VoxelSpan& output)> apply;
    // As a Pass has them.
    Index3 reach{};
    Index3 grain{1, 1, 1};
    std::size_t scratch_bytes = 0;
};

[[nodiscard]] Blur separable_blur(const AxisWeights& weights);
/// Each weight multiplies the voxel at its own place from the centre, and they sum to 1. Many are summed by
/// FFT.
[[nodiscard]] Blur blur_by(const Voxels& weights);

}  // namespace fccd::volume
