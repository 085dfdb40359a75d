#pragma once

#include <cstdint>
#include <functional>

#include "processing/mosaic/pixels.h"

namespace fccd::mosaic {

/// With fewer tiles, their mean is more specimen than illumination.
inline constexpr std::size_t least_tiles_for_illumination = 20;

/// (T - offset) / (flat - offset) * mean(flat - offset) + mean(offset). The gain is 1 where flat - offset is
/// under a hundredth of its mean.
[[nodiscard]] Correction correction_from(std::vector<float> flat, std::vector<float> offset);

/// Whether the gain jumps in many places, as it does about each spot of a sparse specimen, and shading does
/// not.
[[nodiscard]] bool holds_the_specimen(const Correction& estimate, std::size_t columns);

/// Each pixel's mean and minimum over many planes. Values are added as whole numbers, so the result does not
/// depend on their order or on who added which.
class IlluminationSums {
public:
    /// Combines the numbers of all who share the work, by their sum or else their maximum, for all of them.
    using Combine = std::function<void(std::span<std::uint64_t>, bool sum)>;

    /// The sample only sets the precision for real values. All who share the work must give the same.
    explicit IlluminationSums(const TileView& sample);

    void add(const TileView& plane);
    [[nodiscard]] Correction finish(const Combine& combine) &&;

private:
    float scale_ = 1;
    std::uint64_t planes_ = 0;
    std::vector<double> sums_;
    std::vector<float> least_;
    std::vector<float> greatest_;
};

}  // namespace fccd::mosaic
