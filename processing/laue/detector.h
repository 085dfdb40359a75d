#pragma once

#include <cstdint>
#include <optional>

#include "processing/laue/algebra.h"

namespace fccd::laue {

/// As in LaueTools' files, the centre of the first pixel is (1, 1).
struct Pixel {
    double x = 0;
    double y = 0;
};

/// A flat detector in the lab frame: x along the beam, z up, in mm from the lit point.
struct Detector {
    /// Where (0, 0) is.
    Vec3 origin;
    Vec3 step_x;
    Vec3 step_y;
    std::uint32_t columns = 0;
    std::uint32_t rows = 0;

    [[nodiscard]] Vec3 position(Pixel pixel) const { return origin + step_x * pixel.x + step_y * pixel.y; }
    /// The unit normal of the lattice planes that reflect onto this pixel.
    [[nodiscard]] Vec3 normal_at(Pixel pixel) const {
        return (position(pixel).normalized() - Vec3{1, 0, 0}).normalized();
    }
    /// 2θ and χ, in degrees.
    [[nodiscard]] std::array<double, 2> angles_at(Pixel pixel) const;
    [[nodiscard]] bool contains(Pixel pixel) const {
        return pixel.x >= 0.5 && pixel.x < columns + 0.5 && pixel.y >= 0.5 && pixel.y < rows + 0.5;
    }
    /// The solid angle of the plane normals that reflect onto it.
    [[nodiscard]] double solid_angle_of_normals() const;
};

/// Where the reflection of a scattering vector, of any length, meets a detector's plane.
class Projection {
public:
    explicit Projection(const Detector& detector)
        : inverse_{Mat33::from_columns(detector.step_x, detector.step_y, detector.origin).inverse()} {}

    /// Meaningless unless the reflection `reaches` the plane.
    [[nodiscard]] Pixel operator()(const Vec3& q) const {
        const Vec3 point = homogeneous(q);
        return {point.x / point.z, point.y / point.z};
    }
    [[nodiscard]] bool reaches(const Vec3& q) const { return q.x < 0 && homogeneous(q).z > 0; }
    /// The gradients of x and of y with respect to q.
    [[nodiscard]] std::array<Vec3, 2> gradients(const Vec3& q) const;

private:
    [[nodiscard]] Vec3 homogeneous(const Vec3& q) const {
        return inverse_ * (Vec3{q.length_sq(), 0, 0} - q * (2 * q.x));
    }

    Mat33 inverse_;
};

/// LaueTools' model of a detector above the sample.
struct Calibration {
    double distance_mm = 0;
    /// The foot of the normal from the sample.
    Pixel centre{};
    double beta_degrees = 0;
    double gamma_degrees = 0;
    double pixel_mm = 0;
    /// Both 0 where the size is not known.
    std::uint32_t columns = 0;
    std::uint32_t rows = 0;

    [[nodiscard]] Detector detector() const;
    /// Empty if the model cannot describe this detector.
    [[nodiscard]] static std::optional<Calibration> of(const Detector& detector);
};

}  // namespace fccd::laue
