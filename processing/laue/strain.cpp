#include "processing/laue/strain.h"

#include <algorithm>

namespace fccd::laue {
namespace {

constexpr Tensor unit_tensor{1, 1, 1, 0, 0, 0};

double double_dot(const Tensor& a) {
    return a[0] * a[0] + a[1] * a[1] + a[2] * a[2] + 2 * (a[3] * a[3] + a[4] * a[4] + a[5] * a[5]);
}

/// The standard errors, in 1e-3, of a strain in the lab frame once it is rotated.
Tensor rotated_errors(std::span<const double> covariance, const Mat33& rotation) {
    std::array<Tensor, 6> images{};
    for (std::size_t j = 0; j < 6; ++j) {
        images.at(j).at(j) = 1e3;
        images.at(j) = rotated(images.at(j), rotation);
    }
    Tensor errors{};
    for (std::size_t i = 0; i < 6; ++i) {
        for (std::size_t jk = 0; jk < covariance.size(); ++jk) {
            errors.at(i) += images.at(jk / 6).at(i) * images.at(jk % 6).at(i) * covariance[jk];
        }
        errors.at(i) = std::sqrt(errors.at(i));
    }
    return errors;
}

std::vector<double> upper_triangle(std::vector<double> c) {
    if (c.size() == 3) {
        c = {c[0], c[1], c[1], c[0], c[1], c[0], c[2], c[2], c[2]};
    } else if (c.size() == 5) {
        c = {c[0], c[1], c[2], c[0], c[2], c[3], c[4], c[4], (c[0] - c[1]) / 2};
    }
    if (c.size() == 9) {
        return {c[0], c[1], c[2], 0, 0, 0, c[3], c[4], 0, 0, 0, c[5], 0, 0, 0, c[6], 0, 0, c[7], 0, c[8]};
    }
    return c;
}

/// Otherwise the stress would depend on which of the equivalent orientations was found.
bool has_symmetry_of(const Stiffness& stiffness, const Phase& phase) {
    const Tensor probe{0.9, -0.2, 0.4, 0.3, -0.7, 0.5};
    return std::ranges::all_of(phase.rotations, [&](const Mat33& rotation) {
        const Mat33 turn = phase.to_crystal * rotation * phase.to_crystal.transpose();
        return to_matrix(stiffness.stress(rotated(probe, turn)))
            .approx(to_matrix(rotated(stiffness.stress(probe), turn)), 0.01 * stiffness.rows[0][0]);
    });
}

}  // namespace

Stiffness Stiffness::parse(std::string_view text, const Phase& phase) {
    const std::vector<double> numbers = upper_triangle(parse_numbers(text));
    if (numbers.size() != 21 && numbers.size() != 36) {
        throw InputError{"the stiffness of {} must be 3, 5, 9, 21 or 36 numbers, not '{}'", phase.name, text};
    }
    Stiffness result;
    auto next = numbers.begin();
    for (std::size_t i = 0; i < 6; ++i) {
        for (std::size_t j = 0; j < 6; ++j) {
            result.rows.at(i).at(j) = j < i && numbers.size() == 21 ? result.rows.at(j).at(i) : *next++;
        }
    }
    if (result.rows[0][0] <= std::abs(result.rows[0][1]) || !has_symmetry_of(result, phase)) {
        throw InputError{
            "the stiffness '{}' is impossible for {}, or lacks its symmetry. Check the order of the numbers",
            text, phase.name};
    }
    return result;
}

Tensor Stiffness::stress(const Tensor& strain) const {
    Tensor result{};
    for (std::size_t i = 0; i < 6; ++i) {
        for (std::size_t j = 0; j < 6; ++j) {
            result.at(i) += rows.at(i).at(j) * strain.at(j) * (j < 3 ? 1 : 2);
        }
    }
    return result;
}

double von_mises(const Tensor& stress) {
    return std::sqrt(1.5 * double_dot(deviator(stress)));
}

void set_strain(const Refinement& refinement, const Phase& phase, const Mechanics& mechanics, Grain& grain) {
    grain.ub = refinement.ub;
    if (!refinement.has_strain()) {
        return;
    }
    // The deformation of the direct lattice. That of the reciprocal one would have the opposite sign.
    const Mat33 deformation = with_unit_determinant(grain.ub.inverse().transpose());
    const Mat33 orientation = nearest_rotation(deformation);
    const Mat33 lab_to_crystal = phase.to_crystal * orientation.transpose();
    const auto in_each_frame = [&](const Tensor& lab) {
        return Tensors{rotated(lab, lab_to_crystal), lab, rotated(lab, mechanics.to_sample)};
    };
    grain.strain =
        in_each_frame(deviator(to_tensor(1e3 * (deformation * orientation.transpose() - Mat33{}))));
    grain.strain_error = {rotated_errors(refinement.covariance, lab_to_crystal),
                          rotated_errors(refinement.covariance, {}),
                          rotated_errors(refinement.covariance, mechanics.to_sample)};
    grain.equivalent_strain = std::sqrt(2 * double_dot(grain.strain.lab) / 3);
    if (!mechanics.stiffness) {
        return;
    }
    const auto stress_of = [&](const Tensor& strain) {
        return in_each_frame(rotated(mechanics.stiffness->stress(strain), lab_to_crystal.transpose()));
    };
    grain.stress = stress_of(grain.strain.crystal);
    if (mechanics.free_surface) {
        const double dilatation = -grain.stress.sample[2] / stress_of(unit_tensor).sample[2];
        grain.stress = stress_of(to_tensor(to_matrix(grain.strain.crystal) + dilatation * Mat33{}));
    }
    grain.von_mises = von_mises(grain.stress.crystal);
}

}  // namespace fccd::laue
