#include "processing/xpcs/fits.h"

#include <algorithm>
#include <numbers>

#include "processing/core/error.h"
#include "processing/core/least_squares.h"
#include "processing/core/text.h"

namespace fccd::xpcs {
namespace {

using enum CurveFit::Term;
using Unknowns = std::array<Unknown, CurveFit::terms>;

struct Point {
    double x;
    double y;
    double error;
};

bool is_time(std::size_t term) {
    return term == time || term == time2;
}

/// Times are fitted as their logarithms, as they span decades.
double model_at(std::span<const double> values, double delay) {
    const auto decay = [&](double log_time, double power) {
        return std::exp(-std::exp(power * (std::log(delay) - log_time)));
    };
    const double slow = values[fraction] < 1 ? decay(values[time2], values[stretch2]) : 0;
    const double field = std::lerp(slow, decay(values[time], values[stretch]), values[fraction]);
    return values[baseline] + values[contrast] * field * field;
}

Unknowns first_guess(const FitModel& model, std::span<const Point> points, double spread) {
    const double height = std::max(points.front().y - 1, 1e-3);
    const auto fallen = std::ranges::find_if(
        points, [&](const Point& point) { return point.y - 1 <= height / std::numbers::e; });
    const double log_time = std::log(2 * (fallen == points.end() ? points.back() : *fallen).x);
    const double shortest = std::log(points.front().x / 100);
    const double longest = std::log(points.back().x * 100);
    const bool twofold = model.kind == FitModel::Kind::twofold;
    Unknowns unknowns{{{1, 0.5, 2},
                       {height, 0},
                       {log_time - spread, shortest, longest},
                       {1, 0.1, 3, model.kind != FitModel::Kind::stretched},
                       {log_time + spread, shortest, longest, !twofold},
                       {1, 0.1, 3, true},
                       {twofold ? 0.5 : 1, 0, 1, !twofold}}};
    for (std::size_t term = 0; term < unknowns.size(); ++term) {
        Unknown& unknown = unknowns.at(term);
        if (const auto& limits = model.limits.at(term)) {
            unknown.low = is_time(term) ? std::log(limits->low) : limits->low;
            unknown.high = is_time(term) ? std::log(limits->high) : limits->high;
            unknown.fixed = limits->low == limits->high;
        }
        unknown.start = std::clamp(unknown.start, unknown.low, unknown.high);
    }
    return unknowns;
}

Fit best_fit(const FitModel& model, std::span<const Point> points) {
    const auto residuals = [&](std::span<const double> values, std::span<double> out, std::span<double>) {
        std::ranges::transform(points, out.begin(), [&](const Point& point) {
            return (model_at(values, point.x) - point.y) / point.error;
        });
    };
    Fit best;
    // Two decays have false minima, so their times start at several distances from each other.
    for (const double spread :
         model.kind == FitModel::Kind::twofold ? std::vector{0.5, 1.5, 3.0} : std::vector{0.0}) {
        Fit fit = least_squares(first_guess(model, points, spread), points.size(), residuals,
                                {.numeric_derivatives = true, .most_iterations = 200});
        if (best.status == Fit::Status::impossible || fit.sum_of_squares < best.sum_of_squares) {
            best = std::move(fit);
        }
    }
    return best;
}

/// Never smaller than the points' own errors make it, and larger where they scatter more than that.
double error_of(const Fit& fit, std::size_t term) {
    return std::sqrt(fit.covariance[term * (fit.values.size() + 1)] * std::fmax(1, fit.residual_variance()));
}

bool is_resolved(const CurveFit& fit, std::span<const Point> points) {
    const auto seen = [&](const Estimate& decay) {
        return decay.value >= points.front().x && decay.value <= points.back().x && decay.error < decay.value;
    };
    return fit.values[contrast].value > 3 * fit.values[contrast].error && seen(fit.values[time]) &&
           (std::isnan(fit.values[time2].value) || seen(fit.values[time2]));
}

/// The intercept and the slope of a line. Without `intercept`, it goes through the origin.
std::array<Estimate, 2> fit_line(std::span<const Point> points, bool intercept) {
    const auto residuals = [&](std::span<const double> values, std::span<double> out,
                               std::span<double> slopes) {
        for (std::size_t i = 0; i < points.size(); ++i) {
            out[i] = (values[0] + values[1] * points[i].x - points[i].y) / points[i].error;
            if (!slopes.empty()) {
                slopes[i] = 1 / points[i].error;
                slopes[points.size() + i] = points[i].x / points[i].error;
            }
        }
    };
    const std::array unknowns{Unknown{.fixed = !intercept}, Unknown{}};
    const Fit fit = least_squares(unknowns, points.size(), residuals);
    if (!fit.converged()) {
        return {};
    }
    return {{{fit.values[0], error_of(fit, 0)}, {fit.values[1], error_of(fit, 1)}}};
}

}  // namespace

Estimate CurveFit::rate() const {
    const Estimate& decay = values[time];
    return {1 / decay.value, decay.error / (decay.value * decay.value)};
}

FitModel FitModel::from(const Settings& settings) {
    const std::string& name = settings.text("fit");
    FitModel model{name == "single" ? Kind::single : Kind::stretched};
    model.kind = name == "double" ? Kind::twofold : model.kind;
    for (const std::string_view piece : split(settings.text("fit_limits"), ",;")) {
        const std::size_t equals = piece.find('=');
        const auto term = static_cast<std::size_t>(
            std::ranges::find(CurveFit::term_names, lower_case(trim(piece.substr(0, equals)))) -
            CurveFit::term_names.begin());
        const std::string_view range = piece.substr(equals + 1);
        const std::size_t dots = range.find("..");
        const double low = parse_number<double>(range.substr(0, dots)).value_or(not_a_number);
        const double high = dots == std::string_view::npos
                                ? low
                                : parse_number<double>(range.substr(dots + 2)).value_or(not_a_number);
        const bool ordered = low <= high;
        if (term >= CurveFit::terms || !ordered || (is_time(term) && low <= 0)) {
            throw InputError{
                "'{}' is no limit for the fit. Write NAME=VALUE or NAME=LOW..HIGH, where NAME is baseline, "
                "contrast, time, stretch, time2, stretch2 or fraction, and a time is over 0",
                trim(piece)};
        }
        if (term >= time2 && model.kind != Kind::twofold) {
            throw InputError{"only the double fit has a {}", CurveFit::term_names.at(term)};
        }
        model.limits.at(term) = {low, high};
    }
    return model;
}

CurveFit fit_curve(const FitModel& model, std::span<const double> delays_s, std::span<const double> g2,
                   std::span<const double> errors) {
    constexpr double least_error = 1e-6;
    std::vector<Point> points;
    for (std::size_t i = 0; i < g2.size(); ++i) {
        if (std::isfinite(g2[i]) && errors[i] > least_error && delays_s[i] > 0) {
            points.push_back({delays_s[i], g2[i], errors[i]});
        }
    }
    CurveFit result{.curve = std::vector(g2.size(), not_a_number)};
    const Fit fit = points.empty() ? Fit{} : best_fit(model, points);
    if (fit.status == Fit::Status::impossible || fit.degrees_of_freedom == 0) {
        return result;
    }
    std::ranges::transform(delays_s, result.curve.begin(),
                           [&](double delay) { return model_at(fit.values, delay); });
    result.reduced_chi_square = fit.residual_variance();
    auto& values = result.values;
    for (std::size_t term = 0; term < (model.kind == FitModel::Kind::twofold ? CurveFit::terms : time2);
         ++term) {
        const double value = is_time(term) ? std::exp(fit.values[term]) : fit.values[term];
        values.at(term) = {value, error_of(fit, term) * (is_time(term) ? value : 1)};
    }
    if (values[time2].value < values[time].value) {
        std::swap(values[time], values[time2]);
        std::swap(values[stretch], values[stretch2]);
        values[fraction].value = 1 - values[fraction].value;
    }
    using enum CurveFit::Status;
    result.status = fit.converged() ? ok : failed;
    result.status = is_resolved(result, points) ? result.status : unresolved;
    if (result.status != ok) {
        values[time] = values[time2] = {};
    }
    return result;
}

Dispersion fit_dispersion(std::span<const double> q_squared, std::span<const CurveFit> fits) {
    std::vector<Point> rates;
    std::vector<Point> logarithms;
    for (std::size_t bin = 0; bin < fits.size(); ++bin) {
        if (const Estimate rate = fits[bin].rate(); rate.error > 0 && q_squared[bin] > 0) {
            rates.push_back({q_squared[bin], rate.value, rate.error});
            logarithms.push_back(
                {std::log(q_squared[bin]) / 2, -std::log(rate.value), rate.error / rate.value});
        }
    }
    if (rates.empty()) {
        return {};
    }
    const auto [intercept, slope] = fit_line(logarithms, /*intercept=*/true);
    const double prefactor = std::exp(intercept.value);
    return {fit_line(rates, /*intercept=*/false)[1], slope, {prefactor, prefactor * intercept.error}};
}

}  // namespace fccd::xpcs
