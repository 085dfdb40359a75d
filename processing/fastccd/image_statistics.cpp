#include "processing/fastccd/image_statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "processing/fastccd/pixel_word.h"

namespace fccd {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

bool is_known(std::uint16_t word) {
    return (word & pixel_word::bad_bit) == 0;
}

struct Sums {
    std::uint64_t pixels = 0;
    std::uint64_t total = 0;
    std::uint64_t squares = 0;
    std::uint16_t least = 0xFFFF;
    std::uint16_t greatest = 0;

    /// Returns the total of these words, which are at most a row.
    std::uint32_t add(std::span<const std::uint16_t> words) {
        std::uint32_t count = 0;
        std::uint32_t sum = 0;
        std::uint64_t sum_of_squares = 0;
        std::uint16_t low = least;
        std::uint16_t high = greatest;
        for (const std::uint16_t word : words) {
            const std::uint16_t keep = is_known(word) ? 0xFFFF : 0;  // a mask, so that the loop vectorises
            const std::uint32_t value = word & keep;
            count += keep & 1U;
            sum += value;
            sum_of_squares += std::uint64_t{value} * value;
            low = std::min(low, static_cast<std::uint16_t>(word | ~keep));
            high = std::max(high, static_cast<std::uint16_t>(value));
        }
        *this = {pixels + count, total + sum, squares + sum_of_squares, low, high};
        return sum;
    }
};

/// The mean and the standard deviation of the place, weighted by `profile`.
std::pair<double, double> moments(const std::vector<std::uint32_t>& profile) {
    double weight = 0;
    double first = 0;
    double second = 0;
    for (double place = 0; const double value : profile) {
        weight += value;
        first += value * place;
        second += value * place * place;
        ++place;
    }
    return {first / weight, std::sqrt(std::abs(second / weight - first * first / (weight * weight)))};
}

}  // namespace

WordImage crop(const WordImage& image, const Region& region) {
    WordImage part{region.columns, region.rows};
    for (std::size_t row = region.row; row < region.row + region.rows; ++row) {
        const auto words =
            std::span{image.words}.subspan(row * image.columns + region.column, region.columns);
        part.words.insert(part.words.end(), words.begin(), words.end());
    }
    return part;
}

WordImage bin(const WordImage& image, std::size_t block_columns, std::size_t block_rows) {
    WordImage binned{image.columns / block_columns, image.rows / block_rows};
    const std::size_t block = block_columns * block_rows;
    for (std::size_t pixel = 0; pixel < binned.columns * binned.rows; ++pixel) {
        const std::size_t corner =
            pixel / binned.columns * block_rows * image.columns + pixel % binned.columns * block_columns;
        Sums sums;
        for (std::size_t row = 0; row < block_rows; ++row) {
            sums.add(std::span{image.words}.subspan(corner + row * image.columns, block_columns));
        }
        binned.words.push_back(sums.pixels == block ? static_cast<std::uint16_t>(sums.total / block)
                                                    : pixel_word::bad_bit);
    }
    return binned;
}

ImageStatistics measure(const WordImage& image, std::size_t border_width) {
    Sums all;
    Sums border;
    std::vector<std::uint32_t> by_column(image.columns);
    std::vector<std::uint32_t> by_row(image.rows);
    for (std::size_t row = 0; row < image.rows; ++row) {
        const auto words = std::span{image.words}.subspan(row * image.columns, image.columns);
        by_row[row] = all.add(words);
        std::ranges::transform(
            words, by_column, by_column.begin(),
            [](std::uint16_t word, std::uint32_t sum) { return sum + (is_known(word) ? word : 0U); });
        if (std::min(row, image.rows - 1 - row) < border_width || 2 * border_width >= image.columns) {
            border.add(words);
        } else {
            border.add(words.first(border_width));
            border.add(words.last(border_width));
        }
    }

    const auto pixels = static_cast<double>(all.pixels);
    const auto total = static_cast<double>(all.total);
    const double mean = total / pixels;
    const double background =
        border.pixels > 0 ? static_cast<double>(border.total) / static_cast<double>(border.pixels) : 0;
    const auto locate = [&](std::uint16_t word) -> std::array<double, 3> {
        const auto pixel =
            static_cast<std::size_t>(std::ranges::find(image.words, word) - image.words.begin());
        if (all.pixels == 0) {
            return {undefined, undefined, undefined};
        }
        const std::size_t row = pixel / image.columns;
        return {static_cast<double>(word), static_cast<double>(pixel % image.columns),
                static_cast<double>(row)};
    };
    const auto [least, least_x, least_y] = locate(all.least);
    const auto [greatest, greatest_x, greatest_y] = locate(all.greatest);
    const auto [centroid_x, sigma_x] = moments(by_column);
    const auto [centroid_y, sigma_y] = moments(by_row);
    return {image.words.size() - all.pixels,
            all.pixels > 0 ? total : undefined,
            (mean - background) * pixels,
            mean,
            std::sqrt(std::abs(static_cast<double>(all.squares) / pixels - mean * mean)),
            least,
            least_x,
            least_y,
            greatest,
            greatest_x,
            greatest_y,
            centroid_x,
            centroid_y,
            sigma_x,
            sigma_y};
}

}  // namespace fccd
