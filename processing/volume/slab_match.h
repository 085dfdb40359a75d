#pragma once

#include "processing/io/store/voxels.h"
#include "processing/mosaic/match.h"

// A shift d puts voxel q of the second tile on voxel q + d of the first.

namespace fccd::volume {

/// What is correlated of two tiles, each in its own coordinates.
struct Slab {
    Box3 first;
    Box3 second;
    Box3 shifts;
    /// Shifts with a smaller overlap are left out.
    std::ptrdiff_t least_voxels;

    /// The most memory that matching it takes, with the tiles' samples.
    [[nodiscard]] std::size_t bytes(std::size_t sample_bytes) const;
};

/// Cuts the nominal overlap, which must not be empty, into slabs of about `planes`, and widens them by the
/// radius.
[[nodiscard]] std::vector<Slab> slabs_of(const Box3& first, const Box3& second, const Index3& nominal,
                                         const Index3& radius, std::ptrdiff_t planes);

struct SlabMatch {
    mosaic::Match match{};
    /// Of the peak at 90% of its height, summed over the axes.
    double width = 0;
};

/// By the NCC at every shift.
[[nodiscard]] SlabMatch match_slab(const Slab& slab, const VoxelView& first, const VoxelView& second);

/// The narrowest of the peaks that are nearly the highest.
[[nodiscard]] mosaic::Match best_of(std::span<const SlabMatch> slabs);

}  // namespace fccd::volume
