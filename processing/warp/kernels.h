#pragma once

#include <cstddef>

#include "processing/io/samples.h"
#include "processing/warp/block.h"

namespace fccd::warp {

/// How the input is sampled. Positions are rounded to 1/4096 px. One is inside the image if its nearest pixel
/// is, and in the outermost half pixel the edge is repeated.
struct Sampling {
    Box image;
    SampleType type = SampleType::u16;
    bool nearest = false;
};

/// Samples in rows. The kernels may touch `slack_bytes` after the last, and leave them as they are.
template <typename Byte>
struct Canvas {
    static constexpr std::size_t slack_bytes = 64;

    Box box;
    Byte* samples = nullptr;
};

/// The input pixels that a block's `pixels` draw on. Empty if they all fall outside.
[[nodiscard]] Box find_reach(const Patch& patch, const Box& pixels, const Sampling& sampling);

/// Fills those of the block's pixels, which must still be zero, whose lower right input pixel is in `input`
/// and not in its border of one pixel. So each is filled from one input tile, given the edges of the tiles
/// above and to the left. The right and lower border may hold anything.
void sample(const Block& block, const Sampling& sampling, const Canvas<const std::byte>& input,
            const Canvas<std::byte>& output);

}  // namespace fccd::warp
