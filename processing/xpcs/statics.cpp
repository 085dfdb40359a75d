#include "processing/xpcs/statics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fccd::xpcs {
namespace {

constexpr std::size_t most_slices = 1280;

/// The noise of a series that may bend or jump, from its second differences. 0 if that cannot be told.
double noise_of(const std::vector<std::vector<double>>& series, std::size_t bin) {
    constexpr double median_of_unit_noise = 1.652;  // 0.6745 √6
    std::vector<double> bends;
    for (std::size_t i = 2; i < series.size(); ++i) {
        bends.push_back(std::abs(series[i - 2][bin] - 2 * series[i - 1][bin] + series[i][bin]));
    }
    return std::fmax(0, median(std::move(bends)) / median_of_unit_noise);
}

/// The same from first differences, which does not vanish where most values are 0.
double shot_noise_of(const std::vector<std::vector<double>>& series, std::size_t bin) {
    double squares = 0;
    double count = 0;
    for (std::size_t i = 1; i < series.size(); ++i) {
        if (const double step = series[i][bin] - series[i - 1][bin]; !std::isnan(step)) {
            squares += step * step;
            ++count;
        }
    }
    return count > 0 ? std::sqrt(squares / count / 2) : 0;
}

}  // namespace

double median(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) {
        return not_a_number;
    }
    const auto upper = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, upper);
    return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

Statics::Slice& Statics::Slice::operator+=(const Slice& other) {
    std::ranges::transform(sums, other.sums, sums.begin(), std::plus{});
    frames += other.frames;
    return *this;
}

Statics::Statics(const Qmap& qmap, std::span<const float> flat)
    : qmap_{qmap},
      flat_{flat},
      sizes_{qmap.statics.sizes()},
      valid_pixels_{static_cast<double>(std::reduce(sizes_.begin(), sizes_.end()))},
      sums_(sizes_.size() + 1) {}

double Statics::measure(const Events& events) {
    std::ranges::fill(sums_, 0.0);
    const std::span<const std::uint16_t> labels = qmap_.statics.labels;
    for (std::size_t i = 0; i < events.size(); ++i) {
        const std::uint32_t pixel = events.index[i];
        sums_[labels[pixel]] += double{events.value[i]} * (flat_.empty() ? 1 : flat_[pixel]);
    }
    return mean_ = std::reduce(sums_.begin() + 1, sums_.end()) / valid_pixels_;
}

void Statics::record(std::size_t frames) {
    if (intensity_.size() == most_slices * steps_per_slice_) {
        for (std::size_t i = 0; i < most_slices / 2; ++i) {
            slices_[i] = joined(2 * i, 2);
        }
        slices_.resize(most_slices / 2);
        steps_per_slice_ *= 2;
    }
    if (intensity_.size() % steps_per_slice_ == 0) {
        slices_.emplace_back(std::vector<double>(sizes_.size()));
    }
    Slice& slice = slices_.back();
    std::ranges::transform(slice.sums, sums(), slice.sums.begin(), std::plus{});
    slice.frames += static_cast<double>(frames);
    intensity_.push_back(static_cast<float>(frames > 0 ? mean_ / static_cast<double>(frames) : not_a_number));
}

Statics::Slice Statics::joined(std::size_t first, std::size_t count) const {
    Slice whole{std::vector<double>(sizes_.size())};
    for (const Slice& slice : std::span{slices_}.subspan(first, count)) {
        whole += slice;
    }
    return whole;
}

std::vector<double> Statics::by_dynamic_bin(const Slice& slice) const {
    std::vector<double> by_label(qmap_.dynamics.bins() + 1);
    for (std::size_t bin = 0; bin < sizes_.size(); ++bin) {
        by_label[qmap_.dynamic_of_static[bin]] += slice.sums[bin] / slice.frames;
    }
    by_label.erase(by_label.begin());
    return by_label;
}

double Statics::drift(std::span<const Slice> spans, std::size_t slices_per_span) const {
    const auto series_of = [this](std::span<const Slice> slices) {
        std::vector<std::vector<double>> series;
        for (const Slice& slice : slices) {
            series.push_back(by_dynamic_bin(slice));
        }
        return series;
    };
    const auto coarse = series_of(spans);
    const auto fine = series_of(std::span{slices_}.first(slices_per_span * spans.size()));
    const std::vector<double> means = by_dynamic_bin(joined(0, fine.size()));
    double greatest = 0;
    for (std::size_t bin = 0; bin < means.size(); ++bin) {
        // Slow speckle shows between spans, and shot noise is measured better between slices.
        const double noise =
            std::max(noise_of(coarse, bin),
                     shot_noise_of(fine, bin) / std::sqrt(static_cast<double>(slices_per_span)));
        for (const std::vector<double>& span : coarse) {
            greatest =
                std::fmax(greatest, (std::abs(span[bin] - means[bin]) - 4 * noise) / std::abs(means[bin]));
        }
    }
    return greatest;
}

StaticResults Statics::results(std::span<const double> pixel_sums) const {
    const auto add_curve = [this](const Slice& slice, std::vector<double>& curves) {
        for (std::size_t bin = 0; bin < sizes_.size(); ++bin) {
            curves.push_back(slice.sums[bin] / slice.frames / static_cast<double>(sizes_[bin]));
        }
    };
    StaticResults result;
    const Slice whole = joined(0, slices_.size());
    result.saxs_2d.resize(pixel_sums.size());
    std::ranges::transform(pixel_sums, qmap_.statics.labels, result.saxs_2d.begin(),
                           [&](double sum, std::uint16_t label) {
                               return label != 0 ? static_cast<float>(sum / whole.frames) : 0;
                           });
    add_curve(whole, result.saxs_1d);

    const std::size_t slices_per_span = intensity_.size() / steps_per_slice_ / StaticResults::spans;
    std::vector<Slice> spans;
    for (std::size_t span = 0; span < StaticResults::spans; ++span) {
        add_curve(spans.emplace_back(joined(span * slices_per_span, slices_per_span)), result.stability);
    }
    result.intensity = intensity_;
    result.drift = slices_per_span > 0 ? drift(spans, slices_per_span) : 0;
    return result;
}

}  // namespace fccd::xpcs
