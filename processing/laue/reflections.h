#pragma once

#include <span>
#include <vector>

#include "processing/laue/pattern.h"
#include "processing/laue/phase.h"

namespace fccd::laue {

/// In keV·Å.
inline constexpr double hc = 12.398419843;

struct Band {
    double low_kev = 0;
    double high_kev = 0;

    /// From text such as "5,22".
    [[nodiscard]] static Band parse(std::string_view text);
};

/// A spot that a grain sends to the detector. Harmonics are one spot, named after the lowest in the band.
struct Predicted {
    Miller hkl{};
    /// Of the lattice planes, in the lab frame.
    Vec3 normal;
    Pixel pixel{};
    double energy_kev = 0;
};

/// The allowed reflections of a phase that a band can reach, by direction. Every search and fit uses this
/// list.
class Reflections {
public:
    /// Throws InputError if the cell is too large for the band.
    Reflections(const Phase& phase, Band band);

    [[nodiscard]] std::vector<Predicted> predict(const Mat33& ub, const Detector& detector) const;

    /// In the lattice frame, both ways: at least `count` unit vectors, those of the shortest reflections.
    [[nodiscard]] std::vector<Vec3> leading_directions(std::size_t count) const;

private:
    /// A row of reflections through the origin. Its opposite is not listed.
    struct Row {
        /// The first lattice point, in the lattice frame.
        Vec3 step;
        /// Bit n - 1 is set if order n is allowed.
        std::uint64_t orders;
        Miller hkl;

        [[nodiscard]] double shortest() const;
    };

    Band band_;
    std::vector<Row> rows_;
};

}  // namespace fccd::laue
