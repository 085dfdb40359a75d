#include "daemon/xpcs/show.h"

#include <algorithm>
#include <format>

#include "daemon/xpcs/channels.h"

namespace fccd {
namespace {

using xpcs::CurveFit;
using xpcs::Estimate;
using xpcs::Result;

constexpr float unknown = std::numeric_limits<float>::quiet_NaN();

std::string pv(std::string_view name, std::string_view suffix = "") {
    return std::format("Xpcs1:{}{}", name, suffix);
}

/// What another program's file holds may be too large for a channel, which then stays empty.
void show_image(Board& board, std::string_view name, Image image) {
    try {
        board.set_array(pv(name), std::move(image));
    } catch (const std::length_error&) {
        board.set_array(pv(name), {});
    }
}

template <typename T>
void show_table(Board& board, std::string_view name, const std::vector<T>& values, std::size_t columns) {
    show_image(
        board, name,
        values.empty() ? Image{} : Image{columns, values.size() / columns, {values.begin(), values.end()}});
}

void show_row(Board& board, std::string_view name, std::size_t count, const auto& value_at) {
    std::vector<double> values(count);
    for (std::size_t i = 0; i < count; ++i) {
        values[i] = value_at(i);
    }
    show_table(board, name, values, count);
}

void show_estimate(Board& board, std::string_view name, const Estimate& estimate) {
    const Alarm alarm = std::isnan(estimate.value) ? Alarm::invalid : Alarm::none;
    board.set(pv(name, "_RBV"), estimate.value, alarm);
    board.set(pv(name, "Error_RBV"), estimate.error, alarm);
}

/// The means of blocks of `factor` by `factor` values, passing over NaN.
Image shrunk(const Image& image, std::size_t factor) {
    const std::size_t columns = (image.columns + factor - 1) / factor;
    const std::size_t rows = (image.rows + factor - 1) / factor;
    Image means{columns, rows, std::vector<float>(columns * rows)};
    std::vector<float> counts(means.values.size());
    for (std::size_t row = 0; row < image.rows; ++row) {
        for (std::size_t column = 0; column < image.columns; ++column) {
            if (const float value = image.at(column, row); !std::isnan(value)) {
                means.values[row / factor * columns + column / factor] += value;
                ++counts[row / factor * columns + column / factor];
            }
        }
    }
    std::ranges::transform(means.values, counts, means.values.begin(), std::divides{});
    return means;
}

std::size_t factor_to_fit(std::size_t size, std::size_t most) {
    return std::max<std::size_t>(1, (size + most - 1) / most);
}

void show_two_time(Board& board, const Result& result, std::size_t label) {
    const auto wanted = std::ranges::find(result.two_time, label, &xpcs::TwoTimeMap::label);
    xpcs::TwoTimeMap shown;
    if (!result.two_time.empty()) {
        shown = wanted != result.two_time.end() ? *wanted : result.two_time.front();
    }
    Image& map = shown.correlation;
    for (std::size_t row = 0; row < map.rows && map.rows > 1; ++row) {  // the diagonal holds the shot noise
        const float before = map.at(row > 0 ? row - 1 : 1, row);
        const float after = map.at(row + 1 < map.rows ? row + 1 : row - 1, row);
        map.values[row * (map.columns + 1)] = (std::fmin(before, after) + std::fmax(before, after)) / 2;
    }
    const std::size_t factor = factor_to_fit(map.rows, shown_two_time_rows);
    board.set_count(pv("TwoTimeBin_RBV"), shown.label);
    board.set(pv("TwoTimeStep_RBV"),
              result.step_s() * static_cast<double>(result.steps_per_two_time_row * factor));
    show_image(board, "TwoTime", factor > 1 ? shrunk(map, factor) : std::move(map));
}

void show_fits(Board& board, const Result& result) {
    const std::size_t bins = result.fits.size();
    const auto show_estimates = [&](std::string_view name, const auto& of_fit) {
        show_row(board, std::format("{}s", name), bins,
                 [&](std::size_t bin) { return of_fit(result.fits[bin]).value; });
        show_row(board, std::format("{}Errors", name), bins,
                 [&](std::size_t bin) { return of_fit(result.fits[bin]).error; });
    };
    show_row(board, "Q", bins, [&](std::size_t bin) { return result.qmap->dynamics.q_of(bin); });
    show_row(board, "Phi", bins, [&](std::size_t bin) { return result.qmap->dynamics.phi_of(bin); });
    show_table(board, "MeanQSquared", bins > 0 ? result.qmap->mean_q_squared() : std::vector<double>{}, bins);
    show_estimates("Contrast", [](const CurveFit& fit) { return fit.values[CurveFit::contrast]; });
    show_estimates("RelaxationTime", [](const CurveFit& fit) { return fit.values[CurveFit::time]; });
    show_estimates("Rate", [](const CurveFit& fit) { return fit.rate(); });
    show_row(board, "FitStatuses", bins,
             [&](std::size_t bin) { return static_cast<int>(result.fits[bin].status); });
    show_estimate(board, "Diffusion", result.dispersion.diffusion);
    show_estimate(board, "Exponent", result.dispersion.exponent);

    const auto show_by_bin = [&](std::string_view name, const auto& curve_of) {
        std::vector<double> table;
        for (std::size_t bin = 0; bin < bins; ++bin) {
            std::ranges::copy(curve_of(bin), std::back_inserter(table));
        }
        show_table(board, name, table, result.delays.size());
    };
    show_table(board, "Delays", result.delays_s(), result.delays.size());
    show_by_bin("G2Errors", [&](std::size_t bin) { return result.curve_of(result.correlation.error, bin); });
    show_by_bin("G2Fits", [&](std::size_t bin) { return result.fits[bin].curve; });
    show_by_bin("G2", [&](std::size_t bin) { return result.curve_of(result.correlation.g2, bin); });
}

void show_statics(Board& board, const Result& result) {
    const xpcs::StaticResults& statics = result.statics;
    Image saxs;
    if (result.qmap) {
        saxs = {result.qmap->shape.columns, result.qmap->shape.rows, statics.saxs_2d};
        std::ranges::transform(saxs.values, result.qmap->statics.labels, saxs.values.begin(),
                               [](float mean, std::uint16_t label) { return label != 0 ? mean : unknown; });
    }
    show_image(board, "Saxs2D", std::move(saxs));
    const std::size_t bins = statics.saxs_1d.size();
    show_row(board, "SaxsQ", bins, [&](std::size_t bin) { return result.qmap->statics.q_of(bin); });
    show_table(board, "Saxs1D", statics.saxs_1d, bins);
    show_table(board, "Stability", statics.stability, bins);
    const std::size_t factor = factor_to_fit(statics.intensity.size(), shown_intensities);
    board.set(pv("IntensityStep_RBV"), result.step_s() * static_cast<double>(factor));
    show_image(board, "Intensity", shrunk({statics.intensity.size(), 1, statics.intensity}, factor));
    show_table(board, "PhotonHistogram", result.photon_histogram, result.photon_histogram.size());
    board.set(pv("Drift_RBV"), statics.drift);
    board.set_on(pv("DriftAlarm_RBV"), result.drift_alarm, result.drift_alarm ? Alarm::minor : Alarm::none);
}

}  // namespace

void show_result(Board& board, const Result& result) {
    show_labels(board, result.qmap.get());
    show_curves(board, result);
}

void show_labels(Board& board, const xpcs::Qmap* qmap) {
    if (qmap == nullptr) {
        show_image(board, "Labels", {});
    } else {
        show_table(board, "Labels", qmap->dynamics.labels, qmap->shape.columns);
    }
}

void show_curves(Board& board, const Result& result) {
    const xpcs::Books& books = result.books;
    board.set(pv("StepTime_RBV"), result.step_s());
    show_statics(board, result);
    show_fits(board, result);
    const std::vector<std::string> warnings = result.warnings();
    const std::string message = warnings.empty() ? "" : warnings.front();
    board.set(pv("Message_RBV"), message, message.empty() ? Alarm::none : Alarm::minor);
    board.set(pv("FramesSkipped_RBV"), static_cast<std::int64_t>(books.skipped & INT32_MAX),
              books.skipped > 0 ? Alarm::minor : Alarm::none);
    board.set_count(pv("FramesVetoed_RBV"), books.vetoed);
    board.set_count(pv("FramesLost_RBV"), books.lost);
    board.set_count(pv("FramesCorrelated_RBV"), books.correlated);
    board.set_count(pv("Frames_RBV"), books.frames);
    show_chosen_bin(board, result);
}

void show_chosen_bin(Board& board, const Result& result) {
    // A run that is only a few relaxation times long gives a time that is too short, with a small error.
    constexpr double least_relaxations = 20;
    const std::size_t label = board.count(pv("Bin"));
    show_two_time(board, result, label);
    const CurveFit fit = label <= result.fits.size() ? result.fits[label - 1] : CurveFit{};
    const Estimate& time = fit.values[CurveFit::time];
    show_estimate(board, "Contrast", fit.values[CurveFit::contrast]);
    show_estimate(board, "RelaxationTime", time);
    board.set(pv("FitStatus_RBV"), std::string{fit.status_name()});
    board.set_on(pv("Enough_RBV"), time.error <= board.real(pv("Precision")) * time.value &&
                                       static_cast<double>(result.books.frames) * result.frame_time_s >=
                                           least_relaxations * time.value);
}

}  // namespace fccd
