#pragma once

#include <vector>

#include "processing/io/store/voxels.h"

namespace fccd::render {

/// A box of voxels that fits in a core's cache.
struct Brick {
    static constexpr Index3 sides{48, 48, 48};

    /// Bricks hold u16 where that loses nothing, and otherwise f32.
    [[nodiscard]] static SampleType type_for(SampleType stored);
    /// With the next voxel along each axis, to interpolate towards.
    [[nodiscard]] static Box3 with_halo(const Box3& box);

    Box3 box{};
    /// Of the box and its halo.
    Voxels voxels{};
    float greatest = 0;
};

/// A box of a volume, as bricks.
class Block {
public:
    /// `box` starts at a brick's corner. `voxels` hold it, and its halo wherever the volume goes on.
    Block(const Box3& box, const VoxelView& voxels);

    /// The memory that a box takes as a block.
    [[nodiscard]] static std::size_t bytes_for(const Box3& box, SampleType stored);

    [[nodiscard]] const Box3& box() const { return box_; }
    /// Its cells in the grid of all bricks.
    [[nodiscard]] Box3 cells() const { return box_.cells(Brick::sides); }
    [[nodiscard]] const Brick& brick_at(const Index3& cell) const;

private:
    Box3 box_;
    std::vector<Brick> bricks_;
};

}  // namespace fccd::render
