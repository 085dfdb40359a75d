#pragma once

#include <functional>

#include "processing/laue/matching.h"

namespace fccd::laue {

/// With fewer spots only the orientation is fitted.
inline constexpr std::size_t fewest_for_strain = 8;

/// A grain's UB, fitted to the positions of its spots.
struct Refinement {
    Mat33 ub{};
    /// Errors of the strain in the lab frame, as a covariance of six components. Empty if no strain was
    /// fitted.
    std::vector<double> covariance{};

    [[nodiscard]] bool has_strain() const { return !covariance.empty(); }
};

/// Minimises the pixel residuals of the matches that are not outliers, and sets those of all.
[[nodiscard]] Refinement refine(const Mat33& ub, const Mat33& b0, const Detector& detector,
                                std::span<Match> matches, bool with_strain);

void set_residuals(const Mat33& ub_b0, const Detector& detector, std::span<Match> matches);
/// Of those that are not outliers.
[[nodiscard]] double mean_residual(std::span<const Match> matches);

/// Calls `fit`, which sets the residuals, and again each time the worst match has been marked as an outlier.
void fit_without_outliers(std::span<Match> matches, const std::function<void()>& fit);

}  // namespace fccd::laue
