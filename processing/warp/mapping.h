#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace fccd::warp {

/// Whole numbers are the centres of pixels.
struct Position {
    double x = 0;
    double y = 0;

    bool operator==(const Position&) const = default;
};

/// One feature, in the image that is warped and in the result. BigWarp calls them moving and fixed.
struct ControlPoint {
    Position input;
    Position output;
};

inline constexpr std::size_t most_control_points = 5000;

/// An inverse warp: where each place of the output is found in the input. Smooth, except perhaps at the
/// control points. Not thread-safe.
class Mapping {
public:
    virtual ~Mapping() = default;

    [[nodiscard]] virtual Position at(Position output) = 0;
};

// Both throw InputError if the points do not determine a warp.

/// At each place, the polynomial that fits the points best when each weighs 1 / sqrt(delta + distance^2).
[[nodiscard]] std::unique_ptr<Mapping> fit_polynomials(std::span<const ControlPoint> points, int degree,
                                                       double delta);
/// Passes through every point.
[[nodiscard]] std::unique_ptr<Mapping> fit_thin_plate_spline(std::span<const ControlPoint> points);

}  // namespace fccd::warp
