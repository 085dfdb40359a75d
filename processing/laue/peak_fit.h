#pragma once

#include <optional>
#include <utility>

#include "processing/laue/background.h"
#include "processing/laue/pattern.h"

namespace fccd::laue {

/// An image less its background, worked out only where it is asked for.
struct Excess {
    const DetectorImage& image;
    const Background& background;
    /// The standard deviation of pixels without a peak.
    float noise = 1;

    [[nodiscard]] bool contains(int column, int row) const {
        return column >= 0 && row >= 0 && std::cmp_less(column, image.columns) &&
               std::cmp_less(row, image.rows);
    }
    /// NaN for a pixel that is invalid or off the image.
    [[nodiscard]] float stored(int column, int row) const {
        return contains(column, row) ? image.row(row)[column] : std::numeric_limits<float>::quiet_NaN();
    }
    [[nodiscard]] float at(int column, int row) const {
        return contains(column, row) ? image.row(row)[column] - background.at(column, row)
                                     : stored(column, row);
    }
    [[nodiscard]] bool saturated(int column, int row) const {
        return stored(column, row) >= image.saturation;
    }
};

enum class Profile : std::uint8_t { gaussian, lorentzian, pearson };

struct PeakFitOptions {
    Profile profile = Profile::gaussian;
    /// Pearson VII's exponent. With 0 it is fitted.
    double exponent = 2.5;
    /// Pixels on either side of the maximum. The box grows, up to threefold, for a peak that fills it.
    int half_box = 5;
};

/// Fits a tilted peak on a flat base at this maximum. Empty if it is no peak: noise, a hot pixel or a slope.
[[nodiscard]] std::optional<Peak> fit_peak(const Excess& excess, int column, int row,
                                           const PeakFitOptions& options);

}  // namespace fccd::laue
