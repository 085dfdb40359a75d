#include "processing/laue/algebra.h"

namespace fccd::laue {

Mat33 rotation_about(const Vec3& vector) {
    const double angle = vector.length();
    if (angle == 0) {
        return {};
    }
    const Vec3 axis = vector / angle;
    const Mat33 cross{0, -axis.z, axis.y, axis.z, 0, -axis.x, -axis.y, axis.x, 0};
    return Mat33{} + std::sin(angle) * cross + (1 - std::cos(angle)) * (cross * cross);
}

Mat33 nearest_rotation(Mat33 matrix) {
    // Newton's iteration for the polar decomposition, which converges quadratically.
    for (int step = 0; step < 50; ++step) {
        const Mat33 before = with_unit_determinant(matrix);
        matrix = 0.5 * (before + before.inverse().transpose());
        if (matrix.approx(before, 1e-9)) {
            break;
        }
    }
    return matrix;
}

Mat33 with_unit_determinant(const Mat33& matrix) {
    return (1 / std::cbrt(matrix.determinant())) * matrix;
}

Mat33 triangular_root(const Mat33& metric) {
    const double xx = std::sqrt(metric[0][0]);
    const double xy = metric[0][1] / xx;
    const double xz = metric[0][2] / xx;
    const double yy = std::sqrt(metric[1][1] - xy * xy);
    const double yz = (metric[1][2] - xy * xz) / yy;
    return {xx, xy, xz, 0, yy, yz, 0, 0, std::sqrt(metric[2][2] - xz * xz - yz * yz)};
}

Mat33 to_matrix(const Tensor& tensor) {
    const auto [xx, yy, zz, yz, xz, xy] = tensor;
    return {xx, xy, xz, xy, yy, yz, xz, yz, zz};
}

Tensor to_tensor(const Mat33& matrix) {
    const Mat33 even = 0.5 * (matrix + matrix.transpose());
    return {even[0][0], even[1][1], even[2][2], even[1][2], even[0][2], even[0][1]};
}

Tensor rotated(const Tensor& tensor, const Mat33& rotation) {
    return to_tensor(rotation * to_matrix(tensor) * rotation.transpose());
}

Tensor deviator(Tensor tensor) {
    const double mean = (tensor[0] + tensor[1] + tensor[2]) / 3;
    for (std::size_t i = 0; i < 3; ++i) {
        tensor.at(i) -= mean;
    }
    return tensor;
}

}  // namespace fccd::laue
