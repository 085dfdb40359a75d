#pragma once

#include <cstdint>
#include <vector>

namespace fccd {

/// Raw words, row by row.
struct WordImage {
    std::size_t columns = 0;
    std::size_t rows = 0;
    std::vector<std::uint16_t> words{};
};

struct Region {
    std::size_t column;
    std::size_t row;
    std::size_t columns;
    std::size_t rows;
};

/// `region` must lie within the image.
[[nodiscard]] WordImage crop(const WordImage& image, const Region& region);
/// The mean of each block, since a sum would not fit. A block with a bad word is bad.
[[nodiscard]] WordImage bin(const WordImage& image, std::size_t block_columns, std::size_t block_rows);

/// Of the words as they are, without those that have the bad bit. What is undefined is NaN.
struct ImageStatistics {
    std::size_t unknown_pixels;
    double total;
    /// The total, less the mean of a border for each pixel.
    double net;
    double mean;
    double sigma;
    double least;
    double least_x;
    double least_y;
    double greatest;
    double greatest_x;
    double greatest_y;
    double centroid_x;
    double centroid_y;
    double sigma_x;
    double sigma_y;
};

[[nodiscard]] ImageStatistics measure(const WordImage& image, std::size_t border_width);

}  // namespace fccd
