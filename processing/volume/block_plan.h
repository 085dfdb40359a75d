#pragma once

#include <optional>

#include "processing/io/store/layout.h"
#include "processing/volume/filter.h"

namespace fccd::volume {

/// A box cut into numbered blocks, one of which starts at 0.
class BlockGrid {
public:
    BlockGrid() = default;
    /// Blocks are numbered along x, then along y, then along z, or else along z before y.
    BlockGrid(const Box3& all, const Index3& block, bool z_before_y)
        : block_{block}, cells_{all.cells(block)}, inner_{z_before_y ? 0U : 1U} {}

    [[nodiscard]] const Index3& block() const { return block_; }
    [[nodiscard]] std::size_t count() const { return cells_.voxels(); }
    /// Whole, also where it reaches beyond the box. The numbers go on through further stacks.
    [[nodiscard]] Box3 box_of(std::size_t number) const;
    /// The blocks of that stack which have a part of the `box`.
    [[nodiscard]] std::vector<std::size_t> touching(const Box3& box, std::size_t stack) const;
    /// Over the same box, with blocks that are these multiples of this one's.
    [[nodiscard]] BlockGrid coarser(const Index3& factors) const;
    /// The other blocks of its stack within that reach.
    [[nodiscard]] std::vector<std::size_t> neighbours(std::size_t number, const Index3& reach) const;

private:
    Index3 block_{};
    Box3 cells_;
    std::size_t inner_ = 0;
};

/// Stacks are numbered through the channels, and then through the times.
[[nodiscard]] inline StackId numbered_stack(std::size_t level, std::size_t channels, std::size_t number) {
    return {level, number / channels, number % channels};
}

/// What decides the size of blocks.
struct BlockNeeds {
    Box3 box;
    const Chain& chain;
    /// The widest of the input's and the output's.
    std::size_t sample_bytes;
    /// Sides must be multiples of these.
    Index3 unit{1, 1, 1};
    /// What the input decodes at once. Empty if it reads any box as cheaply.
    std::optional<Index3> input_chunk{};
    std::size_t input_sample_bytes = sample_bytes;
    std::size_t ranks = 1;
    /// For each rank, beside the program itself.
    std::size_t memory_bytes = std::numeric_limits<std::size_t>::max() / 8;
    /// The user's choice, which is rounded up.
    std::optional<Index3> wanted{};
};

/// The blocks, and how one rank's memory is shared out.
struct BlockPlan {
    BlockGrid grid;
    /// So many blocks in turn share chunks of the input, and so belong on one rank.
    std::size_t run;
    std::size_t cache_bytes;
    /// For blocks that wait for their neighbours, and for the unfinished chunks of smaller levels.
    std::size_t waiting_bytes;
};

/// Throws InputError, with the --memory that would do, if not even the smallest block fits.
[[nodiscard]] BlockPlan plan_blocks(const BlockNeeds& needs);

/// What a rank takes before it has read a voxel.
inline constexpr std::size_t program_bytes = std::size_t{72} << 20U;

}  // namespace fccd::volume
