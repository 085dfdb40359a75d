#pragma once

#include "processing/core/colour_map.h"
#include "processing/laue/phase.h"

// An orientation is the rotation from a phase's lattice frame to the lab frame.
namespace fccd::laue {

/// The rotation of the Laue class for which `orientation` times it is nearest to `target`.
[[nodiscard]] const Mat33& nearest_symmetry(const Phase& phase, const Mat33& orientation,
                                            const Mat33& target);

/// The smallest angle between the two under the crystal's symmetry, in degrees.
[[nodiscard]] double misorientation(const Phase& phase, const Mat33& first, const Mat33& second);

/// Whether two cubic grains are within a degree of 60 degrees about <111>.
[[nodiscard]] bool are_twins(const Phase& phase, const Mat33& first, const Mat33& second);

/// From the lab frame to that of a sample whose surface is at this angle to the beam. Its z is the normal.
[[nodiscard]] Mat33 sample_frame(double tilt_degrees);

/// The colours of the inverse pole figure: red on the main axis, and green and blue at the other two corners
/// of the standard triangle. A class without mirrors takes the triangle of the class that has them.
class PoleFigureKey {
public:
    explicit PoleFigureKey(const Phase& phase);

    /// For a direction in the lattice frame.
    [[nodiscard]] Colour operator()(const Vec3& direction) const;

private:
    bool cubic_;
    /// To axes with z on the main axis and x on an edge of the triangle.
    Mat33 to_key_;
    /// The triangle's angle at the main axis.
    double wedge_ = std::numbers::pi / 2;
};

}  // namespace fccd::laue
