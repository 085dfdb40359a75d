#pragma once

#include "processing/core/task_graph.h"
#include "processing/volume/block_plan.h"

namespace fccd::volume {

/// A block on its way through a chain.
struct Block {
    Voxels voxels;
    std::vector<Voxels> kept;

    auto fields(this auto& self) { return std::tie(self.voxels, self.kept); }
};

/// Stacks of one size, in coordinates that count from the first voxel of the region that is wanted.
struct ChainInput {
    Box3 volume;
    Index3 region_size;
    SampleType type;
    std::size_t stacks;
    /// Beyond the volume, the edge voxels repeat.
    std::function<void(std::size_t stack, const VoxelSpan& into)> read;
    /// If so, the first pass reads its halos itself.
    bool reads_any_box;

    /// What the passes from `first` on need, so that the region comes out as it would from the whole volume.
    [[nodiscard]] Box3 needed_by(const Chain& chain, std::size_t first = 0) const;
};

/// Adds the tasks that read the blocks of `input.needed_by(chain)`, stack after stack, and take them through
/// the passes. What comes out is each block's part of the region, which may be empty. The arguments must
/// outlive the graph.
[[nodiscard]] Tasks<Block> add_chain(TaskGraph& graph, const ChainInput& input, const Chain& chain,
                                     const BlockPlan& plan);

/// The widest of the samples on their way through the chain.
[[nodiscard]] std::size_t widest_sample_bytes(const Chain& chain, SampleType type);

}  // namespace fccd::volume
