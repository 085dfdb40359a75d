#pragma once

#include "processing/io/store/voxels.h"

namespace fccd::volume {

/// Makes each float the sum of those about it, each times the weight at its own place from the centre. Every
/// voxel goes through the same arithmetic, wherever it lies.
void sum_directly(const Voxels& weights, const VoxelView& input, const VoxelSpan& output);

}  // namespace fccd::volume
