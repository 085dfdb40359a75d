#pragma once

#include <span>
#include <vector>

#include "processing/laue/reflections.h"

namespace fccd::laue {

/// A peak with its Miller indices.
struct Match {
    std::uint32_t peak = 0;
    Pixel seen{};
    Miller hkl{};
    double energy_kev = 0;
    /// Set by a fit.
    double residual_px = 0;
    bool outlier = false;

    [[nodiscard]] Vec3 indices() const { return Vec3{{hkl[0], hkl[1], hkl[2]}}; }
};

/// The peaks of a pattern that no grain has taken yet.
class FreePeaks {
public:
    FreePeaks(std::span<const Peak> peaks, const Detector& detector);

    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    /// In the order of the peaks.
    [[nodiscard]] std::vector<Vec3> normals() const;

    /// Pairs peaks and spots whose normals are within `tolerance` radians, one to one and the nearest first.
    /// The result is in the order of the peaks.
    [[nodiscard]] std::vector<Match> match(std::span<const Predicted> spots, double tolerance) const;
    void take(std::span<const Match> matches);

private:
    struct Entry {
        Vec3 normal;
        Pixel centre;
        std::uint32_t peak;
    };

    std::size_t peaks_;
    /// By the y of the normal, so that a spot is compared with only a few.
    std::vector<Entry> entries_;
};

/// -log10 of the chance of at least `successes` in `trials`.
[[nodiscard]] double surprise(std::size_t successes, std::size_t trials, double chance);

}  // namespace fccd::laue
