#pragma once

#include <cmath>
#include <vector>

#include "processing/core/image.h"

namespace fccd {

/// A place on an image. Pixel (c, r) covers c to c + 1 and r to r + 1.
struct Point {
    double x = 0;
    double y = 0;
};

/// Of the pixel that covers `place`. NaN outside the image.
[[nodiscard]] float value_near(const Image& image, Point place);

/// Of the known pixels. What is undefined is NaN.
struct BoxStatistics {
    std::size_t known = 0;
    std::size_t unknown = 0;
    double sum = NAN;
    double mean = NAN;
    double sigma = NAN;
    double greatest = NAN;
};

/// Takes the pixels whose centres lie between two opposite corners.
[[nodiscard]] BoxStatistics measure_box(const Image& image, Point corner, Point opposite);

/// One value for each pixel's length of the line: the mean of the known pixels among `width` across it, or
/// NaN if there is none. Pixels are not interpolated, so that a photon keeps its value.
[[nodiscard]] std::vector<double> line_profile(const Image& image, Point from, Point to, std::size_t width);

}  // namespace fccd
