#include "processing/laue/background.h"

#include <algorithm>
#include <cmath>

#include "processing/laue/kernels.h"

namespace fccd::laue {
namespace {

std::span<float> row_of(Image& image, std::size_t row) {
    return std::span{image.values}.subspan(row * image.columns, image.columns);
}

/// Empties the bins that have a smaller share of valid pixels than is usual. Pixels at the edge of a mask are
/// only partly lit, and the filter would spread their low level far.
void empty_edges(std::span<const float> shares, Image& bins) {
    std::vector<float> partial;
    std::ranges::copy_if(shares, std::back_inserter(partial),
                         [](float share) { return share > 0 && share < 1; });
    std::ranges::sort(partial);
    const std::size_t middle = (partial.size() + std::ranges::count(shares, 1)) / 2;
    const float usual = middle < partial.size() ? partial[middle] : 1;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        bins.values[i] = shares[i] < usual ? std::numeric_limits<float>::quiet_NaN() : bins.values[i];
    }
}

/// The mean of the valid pixels in each bin, or NaN.
Image binned(const DetectorImage& image, std::size_t bin) {
    Image bins{(image.columns + bin - 1) / bin, (image.rows + bin - 1) / bin};
    bins.values.reserve(bins.columns * bins.rows);
    std::vector<float> sums;
    std::vector<float> counts;
    std::vector<float> shares;
    for (std::size_t top = 0; top < image.rows; top += bin) {
        sums.assign(bins.columns * bin, 0);
        counts.assign(bins.columns * bin, 0);
        for (std::size_t row = top; row < std::min(top + bin, image.rows); ++row) {
            kernels::accumulate(image.row(row), sums, counts);
        }
        for (std::size_t left = 0; left < image.columns; left += bin) {
            float sum = 0;
            float count = 0;
            for (std::size_t column = left; column < left + bin; ++column) {
                sum += sums[column];
                count += counts[column];
            }
            bins.values.push_back(sum / count);
            shares.push_back(count / static_cast<float>(std::min(bin, image.rows - top) *
                                                        std::min(bin, image.columns - left)));
        }
    }
    empty_edges(shares, bins);
    return bins;
}

/// Gives each empty bin the value of the nearest filled one, by spreading outwards from those.
void fill_gaps(Image& bins) {
    std::vector<float>& values = bins.values;
    std::vector<std::pair<std::size_t, float>> queue;
    const auto neighbours = [&](std::size_t i) {
        const std::size_t column = i % bins.columns;
        return std::array{column > 0 ? i - 1 : i, column + 1 < bins.columns ? i + 1 : i,
                          i >= bins.columns ? i - bins.columns : i,
                          i + bins.columns < values.size() ? i + bins.columns : i};
    };
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isnan(values[i])) {
            continue;
        }
        for (const std::size_t other : neighbours(i)) {
            if (!std::isnan(values[other])) {
                queue.emplace_back(i, values[other]);
            }
        }
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const auto [i, value] = queue[next];
        if (std::isnan(values[i])) {
            values[i] = value;
            for (const std::size_t other : neighbours(i)) {
                queue.emplace_back(other, value);
            }
        }
    }
}

/// Copies `row` into the middle of `padded`, with its end values repeated `margin` times.
void pad(std::span<const float> row, std::size_t margin, std::vector<float>& padded) {
    padded.assign(margin, row.front());
    padded.insert(padded.end(), row.begin(), row.end());
    padded.insert(padded.end(), margin, row.back());
}

void filter_rows(Image& bins, const Background::Options& options) {
    const std::size_t window = options.window;
    const float weight = 1 / static_cast<float>(2 * window);
    std::vector<float> padded;
    std::vector<float> sums;
    for (std::size_t index = 0; index < bins.rows; ++index) {
        const std::span<float> row = row_of(bins, index);
        const float mean = std::ranges::fold_left(row, 0.0F, std::plus{}) / static_cast<float>(row.size());
        const float cap = mean + 2 * (mean - std::ranges::min(row));
        std::ranges::transform(row, row.begin(), [cap](float value) { return std::min(value, cap); });
        for (std::size_t sweep = 0; sweep < options.sweeps; ++sweep) {
            pad(row, window, padded);
            sums.assign(row.size(), 0);
            for (std::size_t offset = 1; offset <= window; ++offset) {
                for (std::size_t i = 0; i < row.size(); ++i) {
                    sums[i] += padded[window + i - offset] + padded[window + i + offset];
                }
            }
            for (std::size_t i = 0; i < row.size(); ++i) {
                row[i] = std::min(row[i], sums[i] * weight);
            }
        }
    }
}

float lesser(float a, float b) {
    return a < b ? a : b;
}

float greater(float a, float b) {
    return a > b ? a : b;
}

float middle(float a, float b, float c) {
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

/// The 3 x 3 median, transposed. With each column of three sorted, it is the middle one of the largest low,
/// the middle middle and the smallest high.
Image transposed_median(Image& bins) {
    Image result{bins.rows, bins.columns, std::vector<float>(bins.values.size())};
    std::vector<float> low;
    std::vector<float> mid;
    std::vector<float> high;
    std::vector<float> medians(bins.columns);
    for (std::size_t row = 0; row < bins.rows; ++row) {
        pad(row_of(bins, std::max<std::size_t>(row, 1) - 1), 1, low);
        pad(row_of(bins, row), 1, mid);
        pad(row_of(bins, std::min(row + 1, bins.rows - 1)), 1, high);
        for (std::size_t i = 0; i < low.size(); ++i) {
            const float a = low[i];
            const float b = mid[i];
            const float c = high[i];
            low[i] = lesser(lesser(a, b), c);
            mid[i] = middle(a, b, c);
            high[i] = greater(greater(a, b), c);
        }
        for (std::size_t i = 0; i < medians.size(); ++i) {
            medians[i] = middle(greater(greater(low[i], low[i + 1]), low[i + 2]),
                                middle(mid[i], mid[i + 1], mid[i + 2]),
                                lesser(lesser(high[i], high[i + 1]), high[i + 2]));
        }
        for (std::size_t i = 0; i < medians.size(); ++i) {
            result.values[i * result.columns + row] = medians[i];
        }
    }
    return result;
}

std::vector<Background::Between> places(std::size_t pixels, std::size_t bin, std::size_t bins) {
    std::vector<Background::Between> result(pixels);
    for (std::size_t i = 0; bin > 0 && i < pixels; ++i) {
        const double place = std::clamp((static_cast<double>(i) + 0.5) / static_cast<double>(bin) - 0.5, 0.0,
                                        static_cast<double>(bins - 1));
        const auto first = static_cast<std::uint32_t>(place);
        result[i] = {first, std::min<std::uint32_t>(first + 1, bins - 1), static_cast<float>(place - first)};
    }
    return result;
}

}  // namespace

Background::Background(const DetectorImage& image, const Options& options) : bins_{1, 1, {0}} {
    if (options.bin > 0) {
        bins_ = binned(image, options.bin);
        fill_gaps(bins_);
        for (std::size_t pass = 0; pass < 2 * options.rounds; ++pass) {
            filter_rows(bins_, options);
            bins_ = transposed_median(bins_);
        }
    }
    columns_ = places(image.columns, options.bin, bins_.columns);
    rows_ = places(image.rows, options.bin, bins_.rows);
}

void Background::expand(std::size_t bin_row, std::span<float> values) const {
    for (std::size_t column = 0; column < values.size(); ++column) {
        values[column] = along(bin_row, column);
    }
}

}  // namespace fccd::laue
