#pragma once

#include <optional>
#include <span>
#include <vector>

#include "processing/mosaic/geometry.h"

namespace fccd::mosaic {

/// Two tiles, by their places in a list.
using TilePair = std::pair<std::size_t, std::size_t>;

/// Each tile with the nearest that overlaps it along a side, in each of the four directions. The second of a
/// pair lies to the right or below.
[[nodiscard]] std::vector<TilePair> overlapping_pairs(std::span<const Vector> positions, const Box& tile);
/// The same for tiles that are one step of the stage apart, whether or not they seem to overlap.
[[nodiscard]] std::vector<TilePair> adjacent_pairs(std::span<const Vector> positions, const Box& tile);

/// A move of the stage, and how far the picture moved.
struct Step {
    Vector nominal;
    Vector measured;
    double weight = 1;
};

/// The map with the least sum of distances, which for a grid gives the median step in each direction. It
/// stays as `guess` along an axis that the steps say nothing of.
[[nodiscard]] LinearMap fit_stage(std::span<const Step> steps, const LinearMap& guess = {});

/// The map that most steps agree with, however far it is from the identity, and though most may be wrong.
[[nodiscard]] std::optional<LinearMap> find_stage(std::span<const Step> steps, double tolerance);

}  // namespace fccd::mosaic
