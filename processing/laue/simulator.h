#pragma once

#include <span>

#include "processing/laue/reflections.h"
#include "processing/laue/scan_layout.h"

namespace fccd::laue {

/// A polycrystal of Voronoi cells, each with a strain and a slight bend, and the light that it scatters.
/// In a cubic phase every fourth grain is the Σ3 twin of the one before.
class Simulator {
public:
    struct Options {
        std::vector<Phase> phases{};
        Band band{5, 22};
        Detector detector{};
        /// The scanned area.
        Grid grid{};
        std::uint64_t seed = 1;
        std::size_t grains = 12;
        /// How many of the nearest grains the beam lights.
        std::size_t overlap = 1;
        /// The spread of the strain components, in 1e-3.
        double strain = 0.5;
        /// The share of spots that are left out, and the number of false ones that are added.
        double drop = 0.2;
        std::size_t strays = 30;
    };

    /// A grain as it is at one position.
    struct Truth {
        std::size_t grain = 0;
        std::size_t phase = 0;
        Mat33 ub{};
        /// Deviatoric, in the lab frame, in 1e-3.
        Tensor strain{};
    };

    explicit Simulator(Options options);

    /// The nearest first.
    [[nodiscard]] std::vector<Truth> grains_at(Position position) const;
    /// Adds the spots to `counts`, an image of the detector's size. `image` picks the random numbers.
    void add_spots(Position position, std::uint64_t image, std::span<float> counts) const;
    /// What a CCD would record: the spots, a diffuse background, noise, a pedestal, hot pixels and a dead
    /// column.
    [[nodiscard]] std::vector<std::uint16_t> record(Position position, std::uint64_t image) const;

private:
    struct Seed {
        Position place;
        std::size_t phase;
        Mat33 orientation;
        Tensor strain;
        /// Rotation vectors for a step of one cell in x and in y.
        std::array<Vec3, 2> bend;
    };

    void add_spot(Pixel centre, double amplitude, double sigma, std::span<float> counts) const;

    Options options_;
    std::vector<Reflections> reflections_;
    std::vector<Seed> seeds_;
    /// Normal numbers, which are far quicker to look up than to draw.
    std::vector<float> noise_;
};

}  // namespace fccd::laue
