#include "processing/xpcs/result.h"

#include <format>

namespace fccd::xpcs {

std::vector<double> Result::delays_s() const {
    std::vector<double> seconds = delays;
    for (double& delay : seconds) {
        delay *= step_s();
    }
    return seconds;
}

std::vector<double> Result::curve_of(std::span<const double> table, std::size_t bin) const {
    std::vector<double> curve;
    for (std::size_t i = bin; i < table.size(); i += qmap->dynamics.bins()) {
        curve.push_back(table[i]);
    }
    return curve;
}

std::string Result::drift_message() const {
    return std::format(
        "the scattering drifts by {:.0f}% over the run. Look for beam damage, a moving sample or a fading "
        "beam",
        100 * statics.drift);
}

void Result::fit(const FitModel& model) {
    const std::vector<double> seconds = delays_s();
    fits.clear();
    for (std::size_t bin = 0; bin < qmap->dynamics.bins(); ++bin) {
        fits.push_back(
            fit_curve(model, seconds, curve_of(correlation.g2, bin), curve_of(correlation.error, bin)));
    }
    dispersion = qmap->axis_names[0] == "q" ? fit_dispersion(qmap->mean_q_squared(), fits) : Dispersion{};
}

}  // namespace fccd::xpcs
