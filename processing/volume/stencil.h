#pragma once

#include <vector>

#include "processing/io/store/voxels.h"
#include "processing/volume/kernels.h"

// The input covers the output and the reach about it, and is of the output's type.

namespace fccd::volume {

/// An odd number of them for each axis, about the centre.
using AxisWeights = std::array<std::vector<float>, 3>;

[[nodiscard]] AxisWeights box_weights(const Index3& radius);
/// Those of each axis sum to 1.
[[nodiscard]] AxisWeights gaussian_weights(const std::array<double, 3>& sigma, const Index3& radius);
[[nodiscard]] Index3 reach_of(const AxisWeights& weights);

/// Runs the kernel along one axis after another.
void apply_separably(RowKernel kernel, const AxisWeights& weights, const VoxelView& input,
                     const VoxelSpan& output);

[[nodiscard]] Tap tap_at(const VoxelView& input, const Index3& offset, float weight);
void apply_taps(RowKernel kernel, std::span<const Tap> taps, const VoxelView& input, const VoxelSpan& output);

/// Sets each output float to `combine(itself, that of other)`.
void combine_into(const VoxelSpan& output, const VoxelView& other, const auto& combine) {
    const Box3& box = output.box;
    for (std::ptrdiff_t z = box.low[0]; z < box.high[0]; ++z) {
        for (std::ptrdiff_t y = box.low[1]; y < box.high[1]; ++y) {
            auto* const own = output.at<float>(z, y, box.low[2]);
            std::transform(own, own + box.size(2), other.at<float>(z, y, box.low[2]), own, combine);
        }
    }
}

}  // namespace fccd::volume
