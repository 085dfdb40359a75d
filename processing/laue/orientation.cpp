#include "processing/laue/orientation.h"

#include <algorithm>

namespace fccd::laue {
namespace {

double trace_of_product(const Mat33& a, const Mat33& b) {
    double sum = 0;
    for (int i = 0; i < 3; ++i) {
        sum += a[i][0] * b[0][i] + a[i][1] * b[1][i] + a[i][2] * b[2][i];
    }
    return sum;
}

double angle_of(const Mat33& rotation) {
    return std::acos(std::clamp((rotation.trace() - 1) / 2, -1.0, 1.0));
}

Vec3 axis_of(const Mat33& rotation) {
    // This is a multiple of the axis times its transpose, also for a half turn.
    const Mat33 projector = rotation + rotation.transpose() - (rotation.trace() - 1) * Mat33{};
    return std::ranges::max({projector.row_copy(0), projector.row_copy(1), projector.row_copy(2)}, {},
                            &Vec3::length_sq)
        .normalized();
}

}  // namespace

const Mat33& nearest_symmetry(const Phase& phase, const Mat33& orientation, const Mat33& target) {
    const Mat33 between = target.transpose() * orientation;
    return *std::ranges::max_element(phase.rotations, {},
                                     [&](const Mat33& turn) { return trace_of_product(between, turn); });
}

double misorientation(const Phase& phase, const Mat33& first, const Mat33& second) {
    return angle_of(first.transpose() * second * nearest_symmetry(phase, second, first)) / degree;
}

bool are_twins(const Phase& phase, const Mat33& first, const Mat33& second) {
    const auto is_twin_axis = [&](const Vec3& axis) {
        return misorientation(phase, first * rotation_about(axis.changed_magnitude(60 * degree)), second) < 1;
    };
    return phase.cubic && misorientation(phase, first, second) > 59 &&
           std::ranges::any_of(std::array<Vec3, 4>{{{1, 1, 1}, {-1, 1, 1}, {1, -1, 1}, {1, 1, -1}}},
                               is_twin_axis);
}

Mat33 sample_frame(double tilt_degrees) {
    return rotation_about({0, tilt_degrees * degree, 0});
}

PoleFigureKey::PoleFigureKey(const Phase& phase) : cubic_{phase.cubic} {
    const Vec3 crystal_x = phase.to_crystal.row_copy(0);
    Vec3 z = phase.to_crystal.row_copy(2);
    for (const Mat33& rotation : phase.rotations) {
        const double half_turn = angle_of(rotation) / 2;
        if (half_turn > 0.1 && half_turn < wedge_ - 0.01) {
            wedge_ = half_turn;
            z = axis_of(rotation);
        }
    }
    Vec3 x = (crystal_x - z * z.dot(crystal_x)).normalized();
    double best = -1;
    for (const Mat33& rotation : phase.rotations) {
        const Vec3 axis = rotation.trace() < -0.99 ? axis_of(rotation) : z;
        if (std::abs(axis.dot(z)) < 0.01 && std::abs(axis.dot(crystal_x)) > best) {
            best = std::abs(axis.dot(crystal_x));
            x = axis;
        }
    }
    if (std::abs(wedge_ - std::numbers::pi / 3) < 0.01) {
        x = z.cross(x);  // trigonal mirrors lie across the two-fold axes, not along them
    }
    to_key_ = Mat33::from_columns(x, z.cross(x), z).transpose();
}

Colour PoleFigureKey::operator()(const Vec3& direction) const {
    Vec3 weights;
    if (cubic_) {
        std::array sorted{std::abs(direction.x), std::abs(direction.y), std::abs(direction.z)};
        std::ranges::sort(sorted);
        weights = {sorted[2] - sorted[1], std::numbers::sqrt2 * (sorted[1] - sorted[0]),
                   std::numbers::sqrt3 * sorted[0]};
    } else {
        const Vec3 either = to_key_ * direction;
        const Vec3 up = either.z < 0 ? -either : either;
        const double angle = std::abs(std::remainder(std::atan2(up.y, up.x), 2 * wedge_));
        const double reach = std::hypot(up.x, up.y) / std::sin(wedge_);
        weights = {up.z, reach * std::sin(wedge_ - angle), reach * std::sin(angle)};
    }
    weights *= 255 / std::max({weights.x, weights.y, weights.z});
    const auto level = [](double weight) { return static_cast<std::uint8_t>(std::lround(weight)); };
    return {level(weights.x), level(weights.y), level(weights.z)};
}

}  // namespace fccd::laue
