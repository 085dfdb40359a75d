#pragma once

#include <vector>

#include "tools/emulator/scenes.h"

namespace fccd {

/// Speckle from diffusing particles, with g2(τ) = 1 + exp(-2Γτ) / modes at every pixel.
///
/// Each pixel has two Gaussian amplitudes for each mode, which forget their past at the rate Γ. Their mean
/// square scales the pixel's mean intensity, and photons are drawn from that by Poisson's law.
class SpeckleScene : public Scene {
public:
    /// Γ is `decay` a frame at this distance from the centre of the image, and grows with its square.
    static constexpr double reference_radius = 480;

    SpeckleScene(const Sensor& sensor, double occupancy, std::size_t modes, double decay);

    void expose(std::uint64_t frame, std::size_t first_word, std::span<float> charge) override;

private:
    void advance_field(std::uint64_t frame, std::size_t first_word, std::span<float> sum_of_squares);

    const Sensor& sensor_;
    // One value for each pixel word.
    std::vector<float> photons_per_square_;
    std::vector<float> memory_;
    std::vector<float> renewal_;
    std::vector<std::vector<float>> amplitudes_;
};

}  // namespace fccd
