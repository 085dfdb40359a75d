#include "processing/core/least_squares.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <stdexcept>

namespace fccd {
namespace {

using Eigen::Index;
using Small = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, most_unknowns, 1>;
using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, most_unknowns, most_unknowns>;

template <typename Matrix>
auto span_of(Matrix& matrix) {
    return std::span{matrix.data(), static_cast<std::size_t>(matrix.size())};
}

/// The problem, linearised at the best values so far.
class Solver {
public:
    Solver(std::span<const Unknown> unknowns, std::size_t count, const ResidualModel& model, bool numeric)
        : unknowns_{unknowns},
          model_{model},
          numeric_{numeric},
          residuals_(static_cast<Index>(count)),
          jacobian_(static_cast<Index>(count), std::ssize(unknowns)) {}

    /// The sum of squares at `values`.
    double evaluate(const Small& values) {
        model_(span_of(values), span_of(residuals_), numeric_ ? std::span<double>{} : span_of(jacobian_));
        return residuals_.squaredNorm();
    }

    /// Takes the point that was last evaluated as the best.
    void accept(const Small& values) {
        const Index size = values.size();
        normal_.setZero(size, size);
        gradient_.setZero(size);
        for (Index j = 0; j < size; ++j) {
            if (unknowns_[j].fixed) {
                jacobian_.col(j).setZero();
                continue;
            }
            if (numeric_) {
                differentiate(values, j);
            }
            gradient_[j] = jacobian_.col(j).dot(residuals_);
            for (Index k = 0; k <= j; ++k) {
                normal_(j, k) = normal_(k, j) = jacobian_.col(j).dot(jacobian_.col(k));
            }
        }
    }

    /// Where a damped step leads. A value that presses against its bound stays out of the step.
    [[nodiscard]] Small step_from(const Small& values, double damping) const {
        Square matrix = normal_;
        Small slope = gradient_;
        for (Index j = 0; j < values.size(); ++j) {
            const bool pressed =
                slope[j] > 0 ? values[j] <= unknowns_[j].low : values[j] >= unknowns_[j].high;
            if (pressed || matrix(j, j) == 0) {
                matrix.row(j).setZero();
                matrix.col(j).setZero();
                matrix(j, j) = 1;
                slope[j] = 0;
            }
        }
        matrix.diagonal() *= 1 + damping;
        return clamped(values - matrix.llt().solve(slope));
    }

    [[nodiscard]] Small clamped(Small values) const {
        for (Index j = 0; j < values.size(); ++j) {
            values[j] = unknowns_[j].fixed ? unknowns_[j].start
                                           : std::clamp(values[j], unknowns_[j].low, unknowns_[j].high);
        }
        return values;
    }

    /// False if JᵀJ has no inverse. It is scaled to a unit diagonal first, so that units do not matter.
    [[nodiscard]] bool invert(std::span<double> covariance) const {
        constexpr double smallest_pivot = 1e-7;
        const Index size = normal_.rows();
        Small scale(size);
        for (Index j = 0; j < size; ++j) {
            scale[j] = unknowns_[j].fixed ? 0 : 1 / std::sqrt(normal_(j, j));
        }
        Square scaled = scale.asDiagonal() * normal_ * scale.asDiagonal();
        scaled.diagonal().setOnes();
        const Eigen::LLT<Square> factors{scaled};
        if (!scale.allFinite() || factors.info() != Eigen::Success ||
            !(factors.matrixLLT().diagonal().array() > smallest_pivot).all()) {
            return false;
        }
        for (Index j = 0; j < size; ++j) {
            const Small column = factors.solve(Small{Small::Unit(size, j)}).cwiseProduct(scale) * scale[j];
            std::ranges::copy(span_of(column), covariance.begin() + j * size);
        }
        return true;
    }

private:
    void differentiate(const Small& values, Index j) {
        const double typical = unknowns_[j].start != 0 ? std::abs(unknowns_[j].start) : 1;
        const double step = 1e-5 * std::max(std::abs(values[j]), 1e-3 * typical);
        Small above = values;
        Small below = values;
        above[j] = std::min(values[j] + step, unknowns_[j].high);
        below[j] = std::max(values[j] - step, unknowns_[j].low);
        Eigen::VectorXd high(residuals_.size());
        Eigen::VectorXd low(residuals_.size());
        model_(span_of(above), span_of(high), {});
        model_(span_of(below), span_of(low), {});
        jacobian_.col(j) = (high - low) * (above[j] > below[j] ? 1 / (above[j] - below[j]) : 0);
    }

    std::span<const Unknown> unknowns_;
    const ResidualModel& model_;
    bool numeric_;
    Eigen::VectorXd residuals_;
    Eigen::MatrixXd jacobian_;
    Square normal_;
    Small gradient_;
};

void minimise(Solver& solver, const FitOptions& options, Small& values, Fit& fit) {
    constexpr double hopeless_damping = 1e12;
    double damping = 1e-3;
    solver.accept(values);
    fit.status = Fit::Status::out_of_iterations;
    for (std::size_t i = 0; i < options.most_iterations && !fit.converged(); ++i) {
        const Small trial = solver.step_from(values, damping);
        const double sum = solver.evaluate(trial);
        const bool settled = std::abs(fit.sum_of_squares - sum) <= options.tolerance * fit.sum_of_squares;
        const bool stuck = ((trial - values).array().abs() <= 1e-14 * values.array().abs()).all();
        if (settled || stuck || damping > hopeless_damping) {
            fit.status = Fit::Status::converged;
        }
        if (sum < fit.sum_of_squares) {
            values = trial;
            fit.sum_of_squares = sum;
            solver.accept(values);
            damping = std::max(damping / 10, 1e-12);
        } else {
            damping = std::max(damping * 10, 1e-4);
        }
    }
}

}  // namespace

Fit least_squares(std::span<const Unknown> unknowns, std::size_t residual_count, const ResidualModel& model,
                  const FitOptions& options) {
    if (unknowns.size() > most_unknowns) {
        throw std::length_error{"a fit has too many unknowns"};
    }
    Solver solver{unknowns, residual_count, model, options.numeric_derivatives};
    Small values(std::ssize(unknowns));
    std::ranges::transform(unknowns, values.data(), &Unknown::start);
    values = solver.clamped(values);

    Fit fit;
    fit.covariance.assign(unknowns.size() * unknowns.size(), std::numeric_limits<double>::quiet_NaN());
    fit.sum_of_squares = solver.evaluate(values);
    const auto free = static_cast<std::size_t>(std::ranges::count(unknowns, false, &Unknown::fixed));
    if (residual_count >= free && std::isfinite(fit.sum_of_squares)) {
        fit.degrees_of_freedom = residual_count - free;
        minimise(solver, options, values, fit);
        if (!solver.invert(fit.covariance)) {
            fit.status = Fit::Status::singular;
        }
    }
    fit.values.assign(values.data(), values.data() + values.size());
    return fit;
}

}  // namespace fccd
