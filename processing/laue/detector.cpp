#include "processing/laue/detector.h"

namespace fccd::laue {

std::array<double, 2> Detector::angles_at(Pixel pixel) const {
    const Vec3 ray = position(pixel).normalized();
    return {std::acos(ray.x) / degree, std::atan2(ray.y, ray.z) / degree};
}

double Detector::solid_angle_of_normals() const {
    constexpr int cells = 16;
    const Vec3 area = step_x.cross(step_y) * (static_cast<double>(columns) * rows / (cells * cells));
    double sum = 0;
    for (int i = 0; i < cells; ++i) {
        for (int j = 0; j < cells; ++j) {
            const Vec3 point = position({0.5 + (i + 0.5) * columns / cells, 0.5 + (j + 0.5) * rows / cells});
            const Vec3 ray = point.normalized();
            const double sin_theta = std::sqrt((1 - ray.x) / 2);
            sum += std::abs(area.dot(ray)) / (point.length_sq() * 4 * sin_theta);
        }
    }
    return sum;
}

std::array<Vec3, 2> Projection::gradients(const Vec3& q) const {
    const Vec3 point = homogeneous(q);
    const auto gradient = [&](int row, double coordinate) {
        const Vec3 by_ray =
            (inverse_.row_copy(row) - inverse_.row_copy(2) * (coordinate / point.z)) / point.z;
        return (q * by_ray.x - Vec3{by_ray.dot(q), 0, 0} - by_ray * q.x) * 2;
    };
    return {gradient(0, point.x), gradient(1, point.y)};
}

Detector Calibration::detector() const {
    const Mat33 turn =
        rotation_about({0, beta_degrees * degree, 0}) * rotation_about({0, 0, -gamma_degrees * degree});
    const Vec3 step_x = turn * Vec3{0, -pixel_mm, 0};
    const Vec3 step_y = turn * Vec3{pixel_mm, 0, 0};
    return {turn * Vec3{0, 0, distance_mm} - step_x * centre.x - step_y * centre.y, step_x, step_y, columns,
            rows};
}

std::optional<Calibration> Calibration::of(const Detector& detector) {
    const Vec3 normal = detector.step_x.cross(detector.step_y).normalized();
    const double area = detector.step_x.length_sq();
    const Calibration model{
        detector.origin.dot(normal),
        {-detector.origin.dot(detector.step_x) / area, -detector.origin.dot(detector.step_y) / area},
        std::atan2(normal.x, normal.z) / degree,
        std::atan2(-detector.step_y.y, -detector.step_x.y) / degree,
        std::sqrt(area),
        detector.columns,
        detector.rows};
    const Detector same = model.detector();
    return model.distance_mm > 0 && same.step_x.approx(detector.step_x, 1e-10) &&
                   same.step_y.approx(detector.step_y, 1e-10)
               ? std::optional{model}
               : std::nullopt;
}

}  // namespace fccd::laue
