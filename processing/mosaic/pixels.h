#pragma once

#include <span>
#include <vector>

#include "processing/io/samples.h"
#include "processing/mosaic/geometry.h"

namespace fccd::mosaic {

/// The values of a box of some larger image, row by row.
struct Patch {
    Box box{};
    std::vector<float> values = std::vector<float>(box.area());

    /// In the larger image's coordinates.
    [[nodiscard]] float* at(Index x, Index y) { return values.data() + offset(x, y); }
    [[nodiscard]] const float* at(Index x, Index y) const { return values.data() + offset(x, y); }
    [[nodiscard]] Index offset(Index x, Index y) const {
        return (y - box.top) * box.columns() + x - box.left;
    }
};

/// A pixel's corrected value is its gain times the stored one, plus its bias. Both are empty for none.
struct Correction {
    std::vector<float> gain{};
    std::vector<float> bias{};
};

/// One plane of a tile, in memory that belongs to someone else.
struct TileView {
    std::span<const std::byte> samples;
    SampleType type = SampleType::u16;
    /// From (0, 0).
    Box box{};
    const Correction* correction = nullptr;
    /// The part that `samples` and the correction hold.
    Box held = box;

    /// The corrected values from (x, y) to the right.
    void read(Index x, Index y, std::span<float> values) const;
    /// The part of `wanted` that is in the tile, with 0 for what is not finite.
    [[nodiscard]] Patch crop(const Box& wanted) const;
};

/// The means of squares of `factor` pixels, from (0, 0). The last column and row repeat to fill theirs.
/// `factor` is a power of two, from 2.
[[nodiscard]] Patch binned(const Patch& patch, Index factor);

/// Leaves a Gaussian blur of 1 pixel minus one of 8, which takes out both noise and shading. Returns the mean
/// square of the detail that was finer than that.
double band_pass(Patch& patch);

}  // namespace fccd::mosaic
