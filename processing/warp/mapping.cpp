#include "processing/warp/mapping.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "processing/core/error.h"
#include "processing/core/vectorised.h"

namespace fccd::warp {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

Index terms_of(int degree) {
    return (degree + 1) * (degree + 2) / 2;
}

/// The control points, with their output positions centred and scaled to a spread of one.
struct Cloud {
    explicit Cloud(std::span<const ControlPoint> points)
        : x(std::ssize(points)), y(x.size()), inputs(x.size(), 2) {
        for (Index k = 0; const auto& [input, output] : points) {
            x[k] = output.x;
            y[k] = output.y;
            inputs(k, 0) = input.x;
            inputs(k++, 1) = input.y;
        }
        centre = {x.mean(), y.mean()};
        x -= centre.x;
        y -= centre.y;
        const double xx = x.square().mean();
        const double yy = y.square().mean();
        thickness_px = std::sqrt((xx + yy - std::hypot(xx - yy, 2 * (x * y).mean())) / 2);
        if (std::isnan(thickness_px) || thickness_px < 0.5) {
            throw InputError{
                "the fixed points lie on one line, to within half a pixel. Add some away from it"};
        }
        spread_px = std::sqrt(xx + yy);
        x /= spread_px;
        y /= spread_px;
    }

    [[nodiscard]] Position scaled(Position place) const {
        return {(place.x - centre.x) / spread_px, (place.y - centre.y) / spread_px};
    }

    Eigen::ArrayXd x;
    Eigen::ArrayXd y;
    MatrixXd inputs;
    Position centre;
    double spread_px = 0;
    /// The root mean square distance from the line that fits best.
    double thickness_px = 0;
};

/// 1, x, y, x^2, xy, y^2 and so on.
void fill_powers(Position place, VectorXd& powers) {
    powers[0] = 1;
    for (Index degree = 1, first = 1; first < powers.size(); first += ++degree) {
        powers.segment(first, degree) = powers.segment(first - degree, degree) * place.x;
        powers[first + degree] = powers[first - 1] * place.y;
    }
}

/// As many sums as the registers hold, and as degree 2 needs.
constexpr Index sums_at_once = 36;
using Four [[gnu::vector_size(32)]] = double;
using Table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Most of a warp's own time. Eigen would use no more than the oldest instruction set.
FCCD_VECTORISED void add_weighted_rows(const Table& table, const VectorXd& weights, VectorXd& sums) {
    for (Index first = 0; first < table.cols(); first += sums_at_once) {
        std::array<Four, sums_at_once / 4> part{};
        const double* row = table.data() + first;
        for (const double weight : std::span{weights.data(), static_cast<std::size_t>(weights.size())}) {
#pragma GCC unroll 9
            for (std::size_t i = 0; i < part.size(); ++i) {
                Four terms;
                std::memcpy(&terms, row + 4 * i, sizeof terms);
                part[i] += weight * terms;
            }
            row += table.cols();
        }
        std::memcpy(sums.data() + first, part.data(), sizeof part);
    }
}

/// Works in polynomials that are orthonormal over the points. The normal equations are then no worse
/// conditioned than the weights, and are linear in them, so that one product with a table gives them.
class WeightedPolynomials : public Mapping {
public:
    WeightedPolynomials(std::span<const ControlPoint> points, int degree, double delta)
        : cloud_{points},
          delta_{delta / (cloud_.spread_px * cloud_.spread_px)},
          powers_(terms_of(degree)),
          normal_(powers_.size(), powers_.size()) {
        const Index terms = powers_.size();
        MatrixXd design(cloud_.x.size(), terms);
        for (Index k = 0; k < design.rows(); ++k) {
            fill_powers({cloud_.x[k], cloud_.y[k]}, powers_);
            design.row(k) = powers_;
        }
        const MatrixXd triangle = design.householderQr().matrixQR().topRows(terms);
        // Against the power's own size, so that a long, thin cloud is not taken for a curve.
        const double least = std::clamp(0.25 / cloud_.thickness_px, 1e-6, 1e-3);
        if ((triangle.diagonal().array().abs() <= least * design.colwise().norm().transpose().array())
                .any()) {
            throw InputError{
                "the fixed points lie on too few lines, or on one curve, to determine a polynomial of degree "
                "{}. Add some elsewhere, lower --degree, or use --method tps",
                degree};
        }
        orthonormal_ = triangle.triangularView<Eigen::Upper>().solve(MatrixXd::Identity(terms, terms));
        const MatrixXd basis = design.lazyProduct(orthonormal_);
        overall_ = basis.transpose().lazyProduct(cloud_.inputs);
        const MatrixXd residuals = cloud_.inputs - basis.lazyProduct(overall_);

        sums_.resize((terms * (terms + 1) / 2 + 2 * terms + sums_at_once - 1) / sums_at_once * sums_at_once);
        table_.setZero(design.rows(), sums_.size());
        for (Index i = 0, column = 0; i < terms; ++i) {
            for (Index j = 0; j <= i; ++j) {
                table_.col(column++) = basis.col(i).cwiseProduct(basis.col(j));
            }
            table_.col(column++) = basis.col(i).cwiseProduct(residuals.col(0));
            table_.col(column++) = basis.col(i).cwiseProduct(residuals.col(1));
        }
        local_.resize(terms, 2);
    }

    Position at(Position output) override {
        const Position place = cloud_.scaled(output);
        weights_ = ((cloud_.x - place.x).square() + (cloud_.y - place.y).square() + delta_).rsqrt();
        add_weighted_rows(table_, weights_, sums_);
        for (Index i = 0, column = 0; i < normal_.rows(); ++i) {
            for (Index j = 0; j <= i; ++j) {
                normal_(i, j) = sums_[column++];
            }
            local_(i, 0) = sums_[column++];
            local_(i, 1) = sums_[column++];
        }
        fill_powers(place, powers_);
        values_ = orthonormal_.transpose().lazyProduct(powers_);
        solved_ = factors_.compute(normal_).solve(values_);
        return {values_.dot(overall_.col(0)) + solved_.dot(local_.col(0)),
                values_.dot(overall_.col(1)) + solved_.dot(local_.col(1))};
    }

private:
    Cloud cloud_;
    double delta_;
    /// From the powers to the orthonormal polynomials.
    MatrixXd orthonormal_;
    /// The unweighted fit. Only what it leaves is fitted with weights, so an exact polynomial stays exact.
    MatrixXd overall_;
    /// Each point's part in the normal equations.
    Table table_;

    // Scratch.
    VectorXd powers_;
    MatrixXd normal_;
    MatrixXd local_;
    VectorXd weights_;
    VectorXd sums_;
    VectorXd values_;
    VectorXd solved_;
    Eigen::LLT<MatrixXd> factors_;
};

class ThinPlateSpline : public Mapping {
public:
    explicit ThinPlateSpline(std::span<const ControlPoint> points) : cloud_{points} {
        const Index count = cloud_.x.size();
        MatrixXd system = MatrixXd::Zero(count + 3, count + 3);
        values_.resize(count + 3);
        for (Index k = 0; k < count; ++k) {
            fill_values({cloud_.x[k], cloud_.y[k]});
            system.col(k) = values_;
            system.row(k) = values_;
        }
        MatrixXd wanted = MatrixXd::Zero(count + 3, 2);
        wanted.topRows(count) = cloud_.inputs;
        factors_ = Eigen::PartialPivLU<Eigen::Ref<MatrixXd>>{system}.solve(wanted);
    }

    Position at(Position output) override {
        fill_values(cloud_.scaled(output));
        return {values_.dot(factors_.col(0)), values_.dot(factors_.col(1))};
    }

private:
    /// Each point's r^2 ln r^2, and then 1, x and y.
    void fill_values(Position place) {
        auto kernels = values_.head(cloud_.x.size()).array();
        kernels = ((cloud_.x - place.x).square() + (cloud_.y - place.y).square()).max(1e-200);
        kernels *= kernels.log();
        values_.tail<3>() = Eigen::Vector3d{1, place.x, place.y};
    }

    Cloud cloud_;
    MatrixXd factors_;
    VectorXd values_;
};

}  // namespace

std::unique_ptr<Mapping> fit_polynomials(std::span<const ControlPoint> points, int degree, double delta) {
    if (std::ssize(points) < terms_of(degree)) {
        throw InputError{"a polynomial of degree {} needs {} active points, and there are {}. Add some{}",
                         degree, terms_of(degree), points.size(),
                         points.size() >= 3 ? ", lower --degree, or use --method tps" : ""};
    }
    return std::make_unique<WeightedPolynomials>(points, degree, delta);
}

std::unique_ptr<Mapping> fit_thin_plate_spline(std::span<const ControlPoint> points) {
    std::vector<ControlPoint> distinct;
    for (const ControlPoint& point : points) {
        const auto twin = std::ranges::find_if(distinct, [&](const ControlPoint& other) {
            return std::hypot(other.output.x - point.output.x, other.output.y - point.output.y) < 0.01;
        });
        if (twin == distinct.end()) {
            distinct.push_back(point);
        } else if (twin->input != point.input) {
            throw InputError{
                "two points share the fixed pixel ({:g}, {:g}), and a spline cannot pass through both. "
                "Remove "
                "one",
                point.output.x, point.output.y};
        }
    }
    if (distinct.size() < 3) {
        throw InputError{"a thin-plate spline needs 3 active points, and there are {}. Add some",
                         distinct.size()};
    }
    return std::make_unique<ThinPlateSpline>(distinct);
}

}  // namespace fccd::warp
