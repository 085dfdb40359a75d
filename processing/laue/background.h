#pragma once

#include "processing/core/image.h"
#include "processing/laue/detector_image.h"

namespace fccd::laue {

/// The smooth background of an image, by Brückner's filter along the rows and columns of a binned copy.
class Background {
public:
    struct Options {
        /// The side of a bin, in pixels. With 0 the background is zero.
        std::size_t bin = 8;
        /// Bins on either side that the filter averages.
        std::size_t window = 3;
        std::size_t sweeps = 10;
        std::size_t rounds = 1;
    };

    /// A place between two bins.
    struct Between {
        std::uint32_t first = 0;
        std::uint32_t second = 0;
        float share = 0;
    };

    Background(const DetectorImage& image, const Options& options);

    [[nodiscard]] float at(std::size_t column, std::size_t row) const {
        const auto [upper, lower, share] = rows_[row];
        const float above = along(upper, column);
        return above + (along(lower, column) - above) * share;
    }

    // For going through a whole image: each of its rows is a mix of two expanded rows of bins.
    [[nodiscard]] Between bins_of_row(std::size_t row) const { return rows_[row]; }
    void expand(std::size_t bin_row, std::span<float> values) const;

private:
    [[nodiscard]] float along(std::size_t bin_row, std::size_t column) const {
        const auto [left, right, share] = columns_[column];
        const float start = bins_.at(left, bin_row);
        return start + (bins_.at(right, bin_row) - start) * share;
    }

    Image bins_;
    std::vector<Between> columns_;
    std::vector<Between> rows_;
};

}  // namespace fccd::laue
