#include "processing/xpcs/result.h"

#include "processing/core/error.h"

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

std::vector<std::string> Result::warnings() const {
    std::vector<std::string> texts;
    if (books.skipped > 0) {
        texts.push_back(std::format(
            "the correlator fell behind and skipped {} frames, which count as missing", books.skipped));
    }
    if (books.pauses > 0) {
        texts.push_back(
            std::format("the camera paused {} times. Delays that span a pause are longer than they are shown",
                        books.pauses));
    }
    if (drift_alarm) {
        texts.push_back(
            std::format("the scattering drifts by {:.0f}% over the run. Look for beam damage, a moving "
                        "sample or a fading beam",
                        100 * statics.drift));
    }
    if (books.lost > 0) {
        texts.push_back(std::format(
            "{} of {} frames are missing or not whole. They keep their place in time, and add to no pair",
            books.lost, books.frames));
    }
    return texts;
}

void Result::require_answer(std::string_view input) const {
    if (books.correlated < 2 || delays.empty()) {
        throw InputError{
            "{} has too few frames to correlate: of {} in the range, {} are vetoed, and {} are missing, "
            "partial or have an unknown pixel that is not masked. Check the range, the averaging and the "
            "veto",
            input, books.frames, books.vetoed, books.lost};
    }
    if (std::isnan(frame_time_s)) {
        throw InputError{"the timestamps in {} do not advance. Give the frame period with --frame-time",
                         input};
    }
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
