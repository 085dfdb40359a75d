#pragma once

#include <functional>

#include "processing/core/stage.h"
#include "processing/io/store/image_store.h"

namespace fccd {

/// Evenly spaced places in a stack, in voxels of its largest level, of which voxel i covers i to i + 1.
struct Lattice {
    /// The outer corner of the first cell. Each cell is sampled at its centre.
    std::array<double, 3> corner{};
    std::array<double, 3> step{1, 1, 1};
    Index3 count{};
};

/// The smallest level that is as fine as the lattice, along the axes where that has more than one place.
[[nodiscard]] std::size_t level_for(const ImageStore& store, const Lattice& lattice);

/// Gives a box of a stack in that type, in place of the stored voxels.
using VoxelReader = std::function<Voxels(const StackId&, const Box3&, SampleType)>;

/// The voxels of `stack` that lie at the lattice's places, as a box that starts at 0. Only the chunks that
/// hold one are read, several at a time. Unfinished once `stop` is set.
[[nodiscard]] Voxels sample_voxels(ImageStore& store, const StackId& stack, const Lattice& lattice,
                                   SampleType type, const StopFlag& stop,
                                   const VoxelReader& reader = nullptr);

}  // namespace fccd
