#include "processing/laue/peak_search.h"

#include <algorithm>
#include <tuple>

#include "processing/core/error.h"
#include "processing/core/parallel.h"
#include "processing/laue/kernels.h"

namespace fccd::laue {
namespace {

constexpr std::size_t noise_samples = 16384;

float median(std::vector<float>& values) {
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    return values[values.size() / 2];
}

/// Whether the straight line from a maximum to another pixel ever falls below `level`. A long one is taken
/// to.
bool dips(const Excess& excess, int column, int row, int dx, int dy, float level) {
    constexpr int longest = 100;
    const int steps = std::max(std::abs(dx), std::abs(dy));
    const auto nearest = [&](int start, int change, int step) {
        return (2 * (start * steps + change * step) + steps) / (2 * steps);
    };
    for (int step = 1; step < steps; ++step) {
        if (steps > longest || excess.at(nearest(column, dx, step), nearest(row, dy, step)) < level) {
            return true;
        }
    }
    return false;
}

Profile profile_named(std::string_view name) {
    if (name == "gaussian") {
        return Profile::gaussian;
    }
    return name == "lorentzian" ? Profile::lorentzian : Profile::pearson;
}

}  // namespace

/// A pixel above the threshold.
struct PeakSearch::Bright {
    int column;
    int row;
    float excess;
    /// A pixel of the same blob. Following these leads to the one that stands for it.
    std::uint32_t blob;
    bool is_maximum = true;
};

PeakSearch::PeakSearch(const Settings& settings)
    : background_{settings.count("background_bin"), settings.count("background_window"),
                  settings.count("background_sweeps"), settings.count("background_rounds")},
      fit_{profile_named(settings.text("profile")), settings.real("pearson_exponent"),
           static_cast<int>(settings.count("fit_box") / 2)},
      sigmas_{static_cast<float>(settings.real("threshold_sigma"))},
      threshold_{static_cast<float>(settings.real("threshold"))},
      fewest_pixels_{settings.count("min_pixels")},
      separation_{settings.real("min_separation")},
      most_peaks_{settings.count("max_peaks")},
      threads_{settings.count("fit_threads")} {
    if (fit_.exponent > 0 && fit_.exponent < 1) {
        throw InputError{"--pearson-exponent must be from 1 to 20, or 0 to fit it, not {}", fit_.exponent};
    }
}

std::vector<PeakSearch::Bright> PeakSearch::bright_pixels(const Excess& excess, float threshold) {
    const DetectorImage& image = excess.image;
    std::vector<Bright> pixels;
    std::vector<std::uint32_t> columns(image.columns + kernels::Directions::padding);
    std::vector<float> upper(image.columns);
    std::vector<float> lower(image.columns);
    std::optional<std::uint32_t> expanded;
    excess.background.expand(0, lower);
    for (std::size_t row = 0; row < image.rows; ++row) {
        const Background::Between bins = excess.background.bins_of_row(row);
        if (expanded != bins.first) {
            std::swap(upper, lower);
            excess.background.expand(bins.second, lower);
            expanded = bins.first;
        }
        const std::size_t found =
            kernels::find_above(image.row(row), upper, lower, bins.share, threshold, columns);
        for (const std::uint32_t column : std::span{columns}.first(found)) {
            const auto [x, y] = std::pair{static_cast<int>(column), static_cast<int>(row)};
            pixels.push_back({x, y, excess.at(x, y), static_cast<std::uint32_t>(pixels.size())});
        }
    }
    return pixels;
}

/// Gives pixels that touch the same `blob`, and clears `is_maximum` where a neighbour is higher.
void PeakSearch::join_blobs(std::vector<Bright>& pixels) {
    const auto root = [&](std::size_t i) {
        while (pixels[i].blob != i) {
            i = pixels[i].blob = pixels[pixels[i].blob].blob;
        }
        return static_cast<std::uint32_t>(i);
    };
    const auto touch = [&](std::size_t later, std::size_t earlier) {
        const std::uint32_t joined = root(earlier);
        pixels[root(later)].blob = joined;
        pixels[later].is_maximum &= pixels[later].excess >= pixels[earlier].excess;
        pixels[earlier].is_maximum &= pixels[earlier].excess >= pixels[later].excess;
    };
    const auto place = [&](std::size_t i) { return std::pair{pixels[i].row, pixels[i].column}; };
    for (std::size_t i = 0, above = 0; i < pixels.size(); ++i) {
        const auto [row, column] = place(i);
        if (i > 0 && place(i - 1) == std::pair{row, column - 1}) {
            touch(i, i - 1);
        }
        while (place(above) < std::pair{row - 1, column - 1}) {
            ++above;
        }
        for (std::size_t other = above; place(other) <= std::pair{row - 1, column + 1}; ++other) {
            touch(i, other);
        }
    }
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        pixels[i].blob = root(i);
    }
}

/// The maxima that stand apart, highest first: at most one more than are kept.
std::vector<PeakSearch::Bright> PeakSearch::candidates(const Excess& excess, float threshold) const {
    std::vector<Bright> pixels = bright_pixels(excess, threshold);
    join_blobs(pixels);
    std::vector<std::uint32_t> sizes(pixels.size());
    for (const Bright& pixel : pixels) {
        ++sizes[pixel.blob];
    }
    std::erase_if(
        pixels, [&](const Bright& pixel) { return !pixel.is_maximum || sizes[pixel.blob] < fewest_pixels_; });
    std::ranges::stable_sort(pixels, std::greater{}, &Bright::excess);

    std::vector<Bright> kept;
    for (const Bright& pixel : pixels) {
        const auto belongs_to = [&](const Bright& other) {
            const int dx = other.column - pixel.column;
            const int dy = other.row - pixel.row;
            return dx * dx + dy * dy < separation_ * separation_ ||
                   (other.blob == pixel.blob &&
                    !dips(excess, pixel.column, pixel.row, dx, dy, pixel.excess - sigmas_ * excess.noise));
        };
        if (kept.size() <= most_peaks_ && std::ranges::none_of(kept, belongs_to)) {
            kept.push_back(pixel);
        }
    }
    return kept;
}

std::vector<Peak> PeakSearch::fit_all(const Excess& excess, std::span<const Bright> maxima) const {
    std::vector<std::optional<Peak>> fits(maxima.size());
    for_each_parallel(fits.size(), threads_, [&](std::size_t i) {
        fits[i] = fit_peak(excess, maxima[i].column, maxima[i].row, fit_);
    });

    std::vector<Peak> peaks;
    for (const std::optional<Peak>& fit : fits) {
        const auto is_same = [&](const Peak& other) {
            const double dx = other.centre.x - fit->centre.x;
            const double dy = other.centre.y - fit->centre.y;
            return dx * dx + dy * dy < 0.25 * other.fwhm_minor * other.fwhm_minor;
        };
        if (fit && std::ranges::none_of(peaks, is_same)) {
            peaks.push_back(*fit);
        }
    }
    sort_by_intensity(peaks);
    return peaks;
}

PeakSearch::Result PeakSearch::find(const DetectorImage& image) const {
    const Background background{image, background_};
    std::vector<float> sample;
    std::size_t saturated = 0;
    for (const std::size_t pixel : image.spread(noise_samples)) {
        if (const float value = image.pixels()[pixel]; !std::isnan(value)) {
            sample.push_back(value - background.at(pixel % image.columns, pixel / image.columns));
            saturated += value >= image.saturation ? 1 : 0;
        }
    }
    if (sample.empty() || saturated > sample.size() / 4) {
        return {.saturated = saturated > 0};
    }
    const float level = median(sample);
    std::ranges::transform(sample, sample.begin(), [level](float value) { return std::abs(value - level); });
    // A sparse image of counts has a median deviation of zero.
    const Excess excess{image, background, std::max(1.0F, 1.4826F * median(sample))};

    Result result{.noise = excess.noise,
                  .threshold = threshold_ > 0 ? threshold_ : level + sigmas_ * excess.noise};
    const std::vector<Bright> maxima = candidates(excess, result.threshold);
    result.truncated = maxima.size() > most_peaks_;
    result.candidates = std::min(maxima.size(), most_peaks_);
    result.peaks = fit_all(excess, std::span{maxima}.first(result.candidates));
    return result;
}

void sort_by_intensity(std::vector<Peak>& peaks) {
    std::ranges::sort(peaks, {}, [](const Peak& peak) {
        return std::tuple{-peak.intensity, peak.centre.y, peak.centre.x};
    });
}

}  // namespace fccd::laue
