#include "processing/laue/refinement.h"

#include <algorithm>

#include "processing/core/least_squares.h"

namespace fccd::laue {
namespace {

constexpr std::size_t turns = 3;

/// UB becomes (I + D) UB, where D is a sum of these: three turns, and five strains that keep the volume.
const std::array<Mat33, 8>& generators() {
    static const std::array<Mat33, 8> all{
        Mat33{0, 0, 0, 0, 0, -1, 0, 1, 0}, Mat33{0, 0, 1, 0, 0, 0, -1, 0, 0},
        Mat33{0, -1, 0, 1, 0, 0, 0, 0, 0}, to_matrix({1, 0, -1, 0, 0, 0}),
        to_matrix({0, 1, -1, 0, 0, 0}),    to_matrix({0, 0, 0, 1, 0, 0}),
        to_matrix({0, 0, 0, 0, 1, 0}),     to_matrix({0, 0, 0, 0, 0, 1})};
    return all;
}

/// I + D.
Mat33 distortion(std::span<const double> values) {
    Mat33 sum;  // the identity
    for (std::size_t j = 0; j < values.size(); ++j) {
        sum = sum + values[j] * generators().at(j);
    }
    return sum;
}

std::vector<double> strain_covariance(const Fit& fit) {
    const std::size_t count = fit.values.size();
    std::vector<double> covariance(36);
    for (std::size_t j = turns; j < count; ++j) {
        for (std::size_t k = turns; k < count; ++k) {
            const Tensor left = to_tensor(generators().at(j));
            const Tensor right = to_tensor(generators().at(k));
            for (std::size_t i = 0; i < covariance.size(); ++i) {
                covariance[i] += left.at(i / 6) * right.at(i % 6) * fit.covariance[j * count + k] *
                                 fit.residual_variance();
            }
        }
    }
    return covariance;
}

Fit fit_distortion(const Mat33& ub_b0, const Detector& detector, std::span<const Match> matches,
                   std::size_t unknowns) {
    const Projection projection{detector};
    std::vector<std::pair<Vec3, Pixel>> spots;
    for (const Match& match : matches) {
        if (!match.outlier) {
            spots.emplace_back(ub_b0 * match.indices(), match.seen);
        }
    }
    const auto model = [&](std::span<const double> values, std::span<double> residuals,
                           std::span<double> jacobian) {
        const Mat33 change = distortion(values);
        for (std::size_t i = 0; i < spots.size(); ++i) {
            const auto& [start, seen] = spots[i];
            const Vec3 q = change * start;
            const Pixel pixel = projection(q);
            const auto [along_x, along_y] = projection.gradients(q);
            residuals[2 * i] = pixel.x - seen.x;
            residuals[2 * i + 1] = pixel.y - seen.y;
            for (std::size_t j = 0; j < values.size(); ++j) {
                const Vec3 shift = generators().at(j) * start;
                jacobian[j * residuals.size() + 2 * i] = along_x.dot(shift);
                jacobian[j * residuals.size() + 2 * i + 1] = along_y.dot(shift);
            }
        }
    };
    return least_squares(std::vector<Unknown>(unknowns), 2 * spots.size(), model, {.tolerance = 1e-8});
}

}  // namespace

Refinement refine(const Mat33& ub, const Mat33& b0, const Detector& detector, std::span<Match> matches,
                  bool with_strain) {
    Refinement result{nearest_rotation(ub)};
    const Fit strained =
        with_strain ? fit_distortion(ub * b0, detector, matches, generators().size()) : Fit{};
    if (strained.converged() && distortion(strained.values).approx({}, 0.2)) {
        result = {with_unit_determinant(distortion(strained.values) * ub), strain_covariance(strained)};
    } else if (const Fit turned = fit_distortion(result.ub * b0, detector, matches, turns);
               turned.converged()) {
        result.ub = nearest_rotation(distortion(turned.values) * result.ub);
    }
    set_residuals(result.ub * b0, detector, matches);
    return result;
}

void set_residuals(const Mat33& ub_b0, const Detector& detector, std::span<Match> matches) {
    const Projection projection{detector};
    for (Match& match : matches) {
        const Pixel pixel = projection(ub_b0 * match.indices());
        match.residual_px = std::hypot(pixel.x - match.seen.x, pixel.y - match.seen.y);
    }
}

double mean_residual(std::span<const Match> matches) {
    double sum = 0;
    for (const Match& match : matches) {
        sum += match.outlier ? 0 : match.residual_px;
    }
    return sum / static_cast<double>(std::ranges::count(matches, false, &Match::outlier));
}

void fit_without_outliers(std::span<Match> matches, const std::function<void()>& fit) {
    fit();
    const std::size_t fewest = std::max(fewest_for_strain, matches.size() - matches.size() / 5);
    for (std::size_t kept = matches.size(); kept > fewest; --kept) {
        std::vector<Match*> fitted;
        for (Match& match : matches) {
            if (!match.outlier) {
                fitted.push_back(&match);
            }
        }
        std::ranges::sort(fitted, {}, &Match::residual_px);
        if (fitted.back()->residual_px <= std::max(1.0, 4 * fitted[fitted.size() / 2]->residual_px)) {
            return;
        }
        fitted.back()->outlier = true;
        fit();
    }
}

}  // namespace fccd::laue
