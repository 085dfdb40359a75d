#pragma once

#include <functional>

#include "processing/laue/kernels.h"
#include "processing/laue/reflections.h"

namespace fccd::laue {

/// Proposes orientations of one phase from the angles between plane normals.
///
/// Both methods take the `normals` of the free peaks, brightest first, of which the first `count` propose,
/// and the `tolerance` of a final match in radians. They give the few best orientations that differ.
class OrientationSearch {
public:
    /// `phase` must outlive the search.
    OrientationSearch(const Phase& phase, const Reflections& reflections);

    /// Each pair of peaks is looked up in a table of angles, and thrice as many peaks vote on what it
    /// implies.
    [[nodiscard]] std::vector<Mat33> by_pairs(std::span<const Vec3> normals, std::size_t count,
                                              double tolerance) const;

    /// The method of Bauer et al.: each triplet whose angles fit is judged by the peaks that its whole
    /// pattern `explains`.
    [[nodiscard]] std::vector<Mat33> by_triplets(
        std::span<const Vec3> normals, std::size_t count, double tolerance,
        const std::function<std::size_t(const Mat33&)>& explains) const;

private:
    struct Pair {
        float angle;
        std::uint16_t first;
        std::uint16_t second;
    };
    struct Proposal {
        Mat33 rotation;
        std::size_t support;
    };

    /// None for normals too nearly parallel to fix a rotation.
    [[nodiscard]] std::span<const Pair> pairs_like(const Vec3& first, const Vec3& second,
                                                   double tolerance) const;
    /// Every rotation that takes three reference directions to the three normals.
    [[nodiscard]] std::vector<Mat33> triplets_like(const std::array<Vec3, 3>& normals,
                                                   double tolerance) const;
    [[nodiscard]] std::vector<Mat33> best_of(std::vector<Proposal>& proposals) const;

    const Phase& phase_;
    std::vector<Vec3> directions_;
    /// From one direction of each family to all, by rising angle.
    std::vector<Pair> pairs_;
    kernels::AxisGrid grid_;
};

}  // namespace fccd::laue
