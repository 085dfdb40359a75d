#pragma once

#include "processing/io/store/sampling.h"

namespace fccd::gui {

/// What the views of a stored image show. A copy can go to another thread.
struct Scene {
    /// Gives a box of a stack as a filter leaves it.
    using Preview = std::function<Voxels(const StackId&, const Box3&, const StopFlag&)>;

    /// From the smallest level that has the detail, and through the preview if there is one.
    [[nodiscard]] Voxels sample(const Lattice& lattice, SampleType type, const StopFlag& stop) const {
        const VoxelReader filtered = [&](const StackId& stack, const Box3& box, SampleType wanted) {
            return Voxels{wanted, preview(stack, box, stop).view()};
        };
        return sample_voxels(*store, {level_for(*store, lattice), t, c}, lattice, type, stop,
                             preview ? filtered : nullptr);
    }

    std::shared_ptr<ImageStore> store;
    std::size_t t = 0;
    std::size_t c = 0;
    /// The voxel in which the three slices meet.
    Index3 cursor{};
    Preview preview{};
};

}  // namespace fccd::gui
