#include "processing/laue/peak_fit.h"

#include <algorithm>

#include "processing/core/least_squares.h"

namespace fccd::laue {
namespace {

/// The model is base + amplitude * p(r²), with r² = (alpha dx + beta dy)² + (gamma dy)² and p(1) = 1/2.
enum Term : std::uint8_t { base, amplitude, centre_x, centre_y, alpha, beta, gamma, exponent };

/// The usable pixels round a place, with coordinates relative to it.
struct Box {
    int half = 0;
    std::vector<double> x{};
    std::vector<double> y{};
    std::vector<double> value{};
    /// The median of the outermost ring.
    double rim = 0;
    /// The radius of a disc with the area that is above half height.
    double radius = 0;
};

Box cut_box(const Excess& excess, int column, int row, int half) {
    Box box{half};
    std::vector<double> rim;
    const std::size_t side = 2 * static_cast<std::size_t>(half) + 1;
    for (std::vector<double>* list : {&box.x, &box.y, &box.value, &rim}) {
        list->reserve(side * side);
    }
    std::ptrdiff_t saturated = 0;
    for (int dy = -half; dy <= half; ++dy) {
        for (int dx = -half; dx <= half; ++dx) {
            const float value = excess.at(column + dx, row + dy);
            if (excess.saturated(column + dx, row + dy)) {
                ++saturated;
            } else if (!std::isnan(value)) {
                box.x.push_back(dx);
                box.y.push_back(dy);
                box.value.push_back(value);
                if (std::max(std::abs(dx), std::abs(dy)) == half) {
                    rim.push_back(value);
                }
            }
        }
    }
    if (!rim.empty()) {
        std::ranges::nth_element(rim, rim.begin() + std::ssize(rim) / 2);
        box.rim = rim[rim.size() / 2];
    }
    const double half_height = (box.rim + excess.at(column, row)) / 2;
    const auto above = std::ranges::count_if(box.value, [&](double value) { return value > half_height; });
    box.radius = std::max(0.5, std::sqrt(static_cast<double>(above + saturated) / std::numbers::pi));
    return box;
}

/// The highest pixel of a flat top is anywhere on it, so this moves to its middle.
void centre_on_plateau(const Excess& excess, int& column, int& row, int reach) {
    for (int step = 0; step < 4 && excess.saturated(column, row); ++step) {
        Vec3 sum;
        for (int dy = -reach; dy <= reach; ++dy) {
            for (int dx = -reach; dx <= reach; ++dx) {
                sum += excess.saturated(column + dx, row + dy) ? Vec3(dx, dy, 1) : Vec3{};
            }
        }
        column += static_cast<int>(std::lround(sum.x / sum.z));
        row += static_cast<int>(std::lround(sum.y / sum.z));
    }
}

/// A profile's value, and its derivatives by r² and by the exponent.
struct Shape {
    double value;
    double slope;
    double by_exponent = 0;
};

struct Gaussian {
    explicit Gaussian(double /*exponent*/) {}
    Shape operator()(double r2) const {
        constexpr double negligible = 40;
        const double value = r2 < negligible ? std::exp2(-r2) : 0;
        return {value, -std::numbers::ln2 * value};
    }
};

struct Lorentzian {
    explicit Lorentzian(double /*exponent*/) {}
    Shape operator()(double r2) const {
        const double value = 1 / (1 + r2);
        return {value, -value * value};
    }
};

struct Pearson {
    explicit Pearson(double exponent) : mu{exponent}, scale{std::exp2(1 / mu) - 1} {}
    Shape operator()(double r2) const {
        const double inner = 1 + scale * r2;
        const double logarithm = std::log(inner);
        const double value = std::exp(-mu * logarithm);
        return {value, -mu * scale * value / inner,
                value * (r2 * (scale + 1) * std::numbers::ln2 / (mu * inner) - logarithm)};
    }
    double mu;
    double scale;
};

template <typename Curve>
ResidualModel model_for(const Box& box) {
    return [&box](std::span<const double> values, std::span<double> residuals, std::span<double> jacobian) {
        std::array<double, exponent + 1> p{};
        std::ranges::copy(values, p.begin());
        const Curve curve{p[exponent]};
        const std::size_t count = residuals.size();
        for (std::size_t i = 0; i < count; ++i) {
            const double dx = box.x[i] - p[centre_x];
            const double dy = box.y[i] - p[centre_y];
            const double u = p[alpha] * dx + p[beta] * dy;
            const double v = p[gamma] * dy;
            const Shape shape = curve(u * u + v * v);
            const double slope = 2 * p[amplitude] * shape.slope;
            residuals[i] = p[base] + p[amplitude] * shape.value - box.value[i];
            jacobian[base * count + i] = 1;
            jacobian[amplitude * count + i] = shape.value;
            jacobian[centre_x * count + i] = -slope * u * p[alpha];
            jacobian[centre_y * count + i] = -slope * (u * p[beta] + v * p[gamma]);
            jacobian[alpha * count + i] = slope * u * dx;
            jacobian[beta * count + i] = slope * u * dy;
            jacobian[gamma * count + i] = slope * v * dy;
            if constexpr (std::is_same_v<Curve, Pearson>) {
                jacobian[exponent * count + i] = p[amplitude] * shape.by_exponent;
            }
        }
    };
}

Fit fit_box(const Box& box, double height, const PeakFitOptions& options) {
    std::vector<Unknown> unknowns{{box.rim}, {height - box.rim}, {0}, {0}, {1 / box.radius},
                                  {0},       {1 / box.radius}};
    ResidualModel model =
        options.profile == Profile::gaussian ? model_for<Gaussian>(box) : model_for<Lorentzian>(box);
    if (options.profile == Profile::pearson) {
        const bool fixed = options.exponent > 0;
        unknowns.push_back({fixed ? options.exponent : 2.5, 1, 20, fixed});
        model = model_for<Pearson>(box);
    }
    return least_squares(unknowns, box.value.size(), model, {.most_iterations = 50, .tolerance = 1e-5});
}

/// The half widths are one over the singular values of [[alpha, beta], [0, gamma]].
void set_widths(std::span<const double> p, Peak& peak) {
    const double xx = p[alpha] * p[alpha];
    const double xy = p[alpha] * p[beta];
    const double yy = p[beta] * p[beta] + p[gamma] * p[gamma];
    const double spread = std::hypot((xx - yy) / 2, xy);
    peak.fwhm_major = static_cast<float>(2 / std::sqrt((xx + yy) / 2 - spread));
    peak.fwhm_minor = static_cast<float>(2 / std::sqrt((xx + yy) / 2 + spread));
    peak.inclination = static_cast<float>(std::atan2(-2 * xy, yy - xx) / 2 / degree);
}

float integrate(const Excess& excess, Pixel centre, int half, double level) {
    const auto column = static_cast<int>(std::lround(centre.x - 1));
    const auto row = static_cast<int>(std::lround(centre.y - 1));
    double sum = 0;
    for (int dy = -half; dy <= half; ++dy) {
        for (int dx = -half; dx <= half; ++dx) {
            const float value = excess.at(column + dx, row + dy);
            sum += std::isnan(value) ? 0 : value - level;
        }
    }
    return static_cast<float>(sum);
}

}  // namespace

std::optional<Peak> fit_peak(const Excess& excess, int column, int row, const PeakFitOptions& options) {
    constexpr double hot_pixel_fwhm = 0.7;
    centre_on_plateau(excess, column, row, 2 * options.half_box);
    Box box = cut_box(excess, column, row, options.half_box);
    while (box.radius > 0.6 * box.half && box.half < 3 * options.half_box) {
        box = cut_box(excess, column, row, box.half + options.half_box);
    }
    const Fit fit = fit_box(box, excess.at(column, row), options);
    if (!fit.converged()) {
        return std::nullopt;
    }
    const std::vector<double>& p = fit.values;
    Peak peak{.centre = {column + p[centre_x] + 1, row + p[centre_y] + 1},
              .amplitude = static_cast<float>(p[amplitude]),
              .background = static_cast<float>(p[base]) + excess.background.at(column, row),
              .shift_x = static_cast<float>(p[centre_x]),
              .shift_y = static_cast<float>(p[centre_y]),
              .highest = excess.stored(column, row)};
    set_widths(p, peak);
    const bool is_peak = peak.amplitude > 3 * excess.noise &&
                         std::hypot(p[centre_x], p[centre_y]) <= 0.4 * box.half &&
                         peak.fwhm_minor >= hot_pixel_fwhm && peak.fwhm_major <= 2.0 * (2 * box.half + 1);
    if (!is_peak) {
        return std::nullopt;
    }
    peak.intensity = integrate(excess, peak.centre, box.half, p[base]);
    return peak;
}

}  // namespace fccd::laue
