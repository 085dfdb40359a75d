#include "processing/xpcs/average.h"

#include <algorithm>

#include "processing/core/error.h"
#include "processing/xpcs/result_file.h"

namespace fccd::xpcs {
namespace {

/// A mean that passes over NaN.
class WeightedMeans {
public:
    template <typename T>
    void add(const std::vector<T>& values, const auto& weight_of) {
        sums_.resize(std::max(sums_.size(), values.size()));
        weights_.resize(sums_.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (!std::isnan(values[i])) {
                sums_[i] += weight_of(i) * values[i];
                weights_[i] += weight_of(i);
            }
        }
    }

    [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
    template <typename T>
    void store(std::vector<T>& means) const {
        means.resize(sums_.size());
        std::ranges::transform(sums_, weights_, means.begin(),
                               [](double sum, double weight) { return static_cast<T>(sum / weight); });
    }

private:
    std::vector<double> sums_;
    std::vector<double> weights_;
};

void require_alike(const Result& run, const std::filesystem::path& path, const Result& first,
                   const std::filesystem::path& first_path) {
    const auto refuse = [&](std::string_view what) {
        throw InputError{"{} differs from {} in its {}, so they cannot be averaged", path.string(),
                         first_path.string(), what};
    };
    if (run.delays.empty()) {
        throw InputError{"{} holds no g2", path.string()};
    }
    if (run.qmap->dynamics.labels != first.qmap->dynamics.labels ||
        run.qmap->statics.labels != first.qmap->statics.labels ||
        run.qmap->dynamics.q != first.qmap->dynamics.q ||
        run.qmap->dynamics.bins() != first.qmap->dynamics.bins()) {
        refuse("qmap or its bad pixels");
    }
    const auto [ours, theirs] = std::ranges::mismatch(run.delays, first.delays);
    const bool same_step = std::abs(run.step_s() / first.step_s() - 1) < 0.01;
    if (!same_step || (ours != run.delays.end() && theirs != first.delays.end())) {
        refuse("delays");
    }
}

std::vector<double> distances_from_median(std::span<const Correlation> runs) {
    std::size_t points = SIZE_MAX;
    for (const Correlation& run : runs) {
        points = std::min(points, run.g2.size());
    }
    std::vector<double> squares(runs.size());
    std::vector<double> counts(runs.size());
    std::vector<double> values(runs.size());
    for (std::size_t point = 0; point < points; ++point) {
        std::ranges::transform(runs, values.begin(), [&](const Correlation& run) { return run.g2[point]; });
        const double middle = median(values);
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (const double error = runs[run].error[point]; error > 1e-6 && !std::isnan(values[run])) {
                squares[run] += std::pow((values[run] - middle) / error, 2);
                ++counts[run];
            }
        }
    }
    std::ranges::transform(squares, counts, squares.begin(),
                           [](double sum, double count) { return std::sqrt(sum / count); });
    return squares;
}

class Accumulator {
public:
    void add(Result run) {
        const std::size_t bins = run.qmap->dynamics.bins();
        const auto frames = static_cast<double>(run.books.correlated);
        if (run.pairs.empty()) {  // another program's file
            run.pairs.assign(run.delays.size(), frames);
        }
        const auto pairs_at = [&](std::size_t point) { return run.pairs[point / bins]; };
        std::vector<double> variances = run.correlation.error;
        for (std::size_t point = 0; point < variances.size(); ++point) {
            variances[point] *= variances[point] * pairs_at(point);
        }
        g2_.add(run.correlation.g2, pairs_at);
        variance_.add(variances, pairs_at);
        const auto by_frames = [frames](std::size_t /*place*/) { return frames; };
        saxs_2d_.add(run.statics.saxs_2d, by_frames);
        saxs_1d_.add(run.statics.saxs_1d, by_frames);
        stability_.add(run.statics.stability, by_frames);

        if (!total_.qmap) {
            total_ = {run.qmap,       {},          run.start_time, run.frame_time_s,
                      run.exposure_s, run.average, run.stride};
        }
        if (run.delays.size() > total_.delays.size()) {
            total_.delays = run.delays;
            total_.pairs.resize(run.delays.size());
        }
        std::ranges::transform(run.pairs, total_.pairs, total_.pairs.begin(), std::plus{});
        for (const auto& [name, member] : Books::entries()) {
            total_.books.*member += run.books.*member;
        }
        StaticResults& statics = total_.statics;
        statics.intensity.insert(statics.intensity.end(), run.statics.intensity.begin(),
                                 run.statics.intensity.end());
        statics.drift = std::max(statics.drift, run.statics.drift);
        total_.drift_alarm |= run.drift_alarm;
    }

    Result finish() {
        g2_.store(total_.correlation.g2);
        std::vector<double>& errors = total_.correlation.error;
        variance_.store(errors);
        std::ranges::transform(errors, variance_.weights(), errors.begin(),
                               [](double variance, double pairs) { return std::sqrt(variance / pairs); });
        saxs_2d_.store(total_.statics.saxs_2d);
        saxs_1d_.store(total_.statics.saxs_1d);
        stability_.store(total_.statics.stability);
        return std::move(total_);
    }

private:
    Result total_;
    WeightedMeans g2_;
    /// Of pairs times the error squared, so that over the sum of the pairs it is the variance of the mean.
    WeightedMeans variance_;
    WeightedMeans saxs_2d_;
    WeightedMeans saxs_1d_;
    WeightedMeans stability_;
};

}  // namespace

Average average_runs(std::span<const std::filesystem::path> files, double outlier_limit) {
    // Each file is read twice, so that only its curves stay in memory.
    const Result first = load_result(files.front());
    std::vector<Correlation> curves;
    for (const std::filesystem::path& path : files) {
        Result run = load_result(path);
        require_alike(run, path, first, files.front());
        curves.push_back(std::move(run.correlation));
    }
    const std::vector<double> distances = distances_from_median(curves);
    const double furthest = outlier_limit * std::fmax(1, median(distances));
    std::vector<bool> kept;
    Accumulator total;
    for (std::size_t run = 0; run < files.size(); ++run) {
        kept.push_back(files.size() < 3 || distances[run] <= furthest);
        if (kept.back()) {
            total.add(load_result(files[run]));
        }
    }
    if (!std::ranges::contains(kept, true)) {
        throw InputError{"none of the {} results has a g2 with errors", files.size()};
    }
    return {total.finish(), distances, kept};
}

}  // namespace fccd::xpcs
