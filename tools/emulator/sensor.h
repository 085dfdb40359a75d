#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "processing/fastccd/geometry.h"

namespace fccd {

/// Gaussian numbers at the speed of memory: runs taken from random places in one long table.
class GaussianTable {
public:
    static constexpr std::size_t longest_run = 4096;

    explicit GaussianTable(std::uint64_t seed);

    [[nodiscard]] std::span<const float> run(std::uint64_t hash, std::size_t count) const;

private:
    std::vector<float> values_;
};

/// The chip and its converters: a pedestal and a noise level for each pixel, fixed by the seed.
class Sensor {
public:
    /// About what one 7 keV photon gives.
    static constexpr float counts_per_photon = 320;

    Sensor(const Geometry& geometry, std::uint64_t seed);

    /// Turns the `charge` of the pixel words from `first_word` on into words as sent. `noise_key` picks
    /// the noise; `range` is the gain range to force, or 0 to let each pixel choose.
    void read_out(std::size_t first_word, std::span<const float> charge, std::uint64_t noise_key,
                  std::size_t range, std::span<std::uint16_t> words) const;

    [[nodiscard]] const Geometry& geometry() const { return geometry_; }
    [[nodiscard]] std::uint64_t seed() const { return seed_; }
    [[nodiscard]] const GaussianTable& gaussians() const { return gaussians_; }

private:
    Geometry geometry_;
    std::uint64_t seed_;
    GaussianTable gaussians_;
    /// In the camera's order.
    std::vector<float> pedestal_;
    std::vector<float> noise_;
};

}  // namespace fccd
