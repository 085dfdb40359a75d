#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

namespace fccd {

/// One parameter of a fit, with its starting value.
struct Unknown {
    double start = 0;
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
    bool fixed = false;
};

/// Fills `residuals` for these `values`. To weight a point, divide its residual and derivatives by its error.
///
/// Unless `jacobian` is empty, it gets the derivative of residual i by value j at
/// `j * residuals.size() + i`. Those of fixed values are not read.
using ResidualModel = std::function<void(std::span<const double> values, std::span<double> residuals,
                                         std::span<double> jacobian)>;

struct FitOptions {
    /// If true, the model is never asked for derivatives, and they come from central differences.
    bool numeric_derivatives = false;
    std::size_t most_iterations = 100;
    /// The fit ends once a step changes the sum of squares by less than this share of it.
    double tolerance = 1e-10;
};

struct Fit {
    enum class Status : std::uint8_t {
        converged,
        out_of_iterations,
        /// The data do not determine every free value, so there is no covariance.
        singular,
        /// There are fewer residuals than free values, or the model is not finite at the start.
        impossible,
    };

    Status status = Status::impossible;
    std::vector<double> values{};
    /// The inverse of JᵀJ, row by row: the covariance if the residuals have unit variance. It is 0 for a
    /// fixed value and NaN if the fit is singular or impossible. It takes no account of the bounds.
    std::vector<double> covariance{};
    double sum_of_squares = 0;
    std::size_t degrees_of_freedom = 0;

    [[nodiscard]] bool converged() const { return status == Status::converged; }
    /// The reduced chi-square. NaN without degrees of freedom.
    [[nodiscard]] double residual_variance() const {
        return degrees_of_freedom > 0 ? sum_of_squares / static_cast<double>(degrees_of_freedom)
                                      : std::numeric_limits<double>::quiet_NaN();
    }
    /// The standard error of a value, with the noise estimated from the residuals.
    [[nodiscard]] double error(std::size_t index) const {
        return std::sqrt(covariance[index * (values.size() + 1)] * residual_variance());
    }
};

inline constexpr std::size_t most_unknowns = 16;

/// Minimises the sum of squares by Levenberg and Marquardt's method, keeping each value within its bounds.
/// Throws std::length_error past `most_unknowns`.
[[nodiscard]] Fit least_squares(std::span<const Unknown> unknowns, std::size_t residual_count,
                                const ResidualModel& model, const FitOptions& options = {});

}  // namespace fccd
