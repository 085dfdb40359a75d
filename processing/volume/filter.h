#pragma once

#include <memory>
#include <vector>

#include "processing/io/store/voxels.h"

namespace fccd::volume {

/// One sweep over a volume, block by block, after the blocks have exchanged halos. A voxel's result must not
/// depend on where the blocks are cut.
class Pass {
public:
    virtual ~Pass() = default;

    /// How far from a voxel its inputs lie, at most.
    [[nodiscard]] virtual Index3 reach() const = 0;
    /// The type that it wants its input converted to.
    [[nodiscard]] virtual SampleType input_type(SampleType given) const { return given; }
    [[nodiscard]] virtual SampleType output_type(SampleType given) const = 0;
    /// Blocks are cut only at multiples of this.
    [[nodiscard]] virtual Index3 grain() const { return {1, 1, 1}; }
    /// The most memory that it takes beside its input and output, in copies of the input and in bytes.
    [[nodiscard]] virtual std::pair<std::size_t, std::size_t> scratch() const { return {1, 0}; }

    /// As `Filter::apply`. What it leaves in `kept` stays with the block for the next pass. The last of those
    /// is this pass's own input, with or without its halo.
    virtual void run(const VoxelView& input, const VoxelSpan& output, std::vector<Voxels>& kept) const = 0;
};

/// A pass that needs nothing but its input.
class Filter : public Pass {
public:
    /// Fills `output`. The input's box is the output's, grown by the reach, and beyond the volume its edge
    /// voxels repeat. Both are in C order without gaps. Coordinates count from the region's first voxel.
    virtual void apply(const VoxelView& input, const VoxelSpan& output) const = 0;

    void run(const VoxelView& input, const VoxelSpan& output, std::vector<Voxels>& kept) const final {
        kept.clear();
        apply(input, output);
    }
};

/// Applied in order.
using Chain = std::vector<std::shared_ptr<const Pass>>;

[[nodiscard]] inline SampleType output_type(const Chain& chain, SampleType type) {
    for (const auto& pass : chain) {
        type = pass->output_type(type);
    }
    return type;
}

}  // namespace fccd::volume
