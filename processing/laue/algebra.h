#pragma once

#include <array>
#include <limits>
#include <numbers>

#include <gemmi/math.hpp>

namespace fccd::laue {

using gemmi::Mat33;
using gemmi::Vec3;

inline constexpr double degree = std::numbers::pi / 180;
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// A symmetric tensor as xx yy zz yz xz xy, with tensor shear.
using Tensor = std::array<double, 6>;
inline constexpr Tensor missing_tensor{missing, missing, missing, missing, missing, missing};
inline constexpr std::array tensor_components{"xx", "yy", "zz", "yz", "xz", "xy"};

inline Vec3 operator*(const Mat33& matrix, const Vec3& vector) {
    return matrix.multiply(vector);
}

inline Mat33 operator*(const Mat33& left, const Mat33& right) {
    return left.multiply(right);
}

inline Mat33 operator*(double factor, const Mat33& matrix) {
    return matrix.multiply_by_diagonal({factor, factor, factor});
}

/// a bᵀ.
inline Mat33 outer(const Vec3& a, const Vec3& b) {
    return Mat33::from_columns(a * b.x, a * b.y, a * b.z);
}

/// Turns about `vector` by its length in radians.
[[nodiscard]] Mat33 rotation_about(const Vec3& vector);
/// The R of `matrix` = R V, with V symmetric. The determinant must be positive.
[[nodiscard]] Mat33 nearest_rotation(Mat33 matrix);
[[nodiscard]] Mat33 with_unit_determinant(const Mat33& matrix);
/// The upper-triangular U with a positive diagonal and UᵀU = `metric`.
[[nodiscard]] Mat33 triangular_root(const Mat33& metric);

[[nodiscard]] Mat33 to_matrix(const Tensor& tensor);
/// Of the symmetric part.
[[nodiscard]] Tensor to_tensor(const Mat33& matrix);
/// R T Rᵀ.
[[nodiscard]] Tensor rotated(const Tensor& tensor, const Mat33& rotation);
[[nodiscard]] Tensor deviator(Tensor tensor);

}  // namespace fccd::laue
