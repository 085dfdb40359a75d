#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "processing/features/portable.h"

/// SURF's detector, cell by cell, in OpenCV's convention.
namespace fccd::features::surf {

/// In each octave. Points are looked for in all but the first and the last.
inline constexpr int layers = 5;
inline constexpr int most_octaves = 5;

struct Search {
    float threshold = 100;
    int octaves = 4;
    /// How many of the strongest points to keep. 0 keeps all.
    std::size_t points = 10;
};

struct Point {
    float x;
    float y;
    float size;
    float angle;
    float response;
    int octave;
    int laplacian;
};

/// Does not depend on the order in which the points were found.
FCCD_PORTABLE bool stronger(const Point& a, const Point& b) {
    if (a.response != b.response) {
        return a.response > b.response;
    }
    if (a.size != b.size || a.octave != b.octave) {
        return a.size != b.size ? a.size > b.size : a.octave < b.octave;
    }
    return a.y != b.y ? a.y < b.y : a.x < b.x;
}

/// The box filters of one layer. The sums of the integral image wrap at 2^32, which no box reaches.
struct Filter {
    int octave = 0;
    int side = 0;
    /// The cell whose filter has its corner at the image's.
    int first_cell = 0;
    /// How many cells from there on have a filter that fits.
    int columns = 0;
    int rows = 0;
    /// Where the corners of the boxes are in the integral image, from the filter's own corner.
    std::array<int, 8> xx{};
    std::array<int, 8> yy{};
    std::array<int, 16> xy{};
    std::array<float, 3> strip_weights{};
    std::array<float, 4> square_weights{};

    [[nodiscard]] FCCD_PORTABLE bool fits(int row) const {
        return row >= first_cell && row < first_cell + rows;
    }
    /// The cells at each edge in which the layer below this one has no points.
    [[nodiscard]] FCCD_PORTABLE int margin() const { return first_cell + 1; }
};

using Filters = std::array<Filter, layers>;

/// `place(x, y)` is where the integral image keeps that corner.
template <typename Place>
Filters make_filters(int octave, int columns, int rows, const Place& place) {
    Filters filters;
    for (int layer = 0; layer < layers; ++layer) {
        const int side = (9 + 6 * layer) << octave;
        const auto at = [side](int ninths) { return static_cast<int>(std::lrint(ninths * side / 9.0)); };
        const auto fitting = [&](int size) {
            return side <= std::min(columns, rows) ? 1 + ((size - side) >> octave) : 0;
        };
        Filter& filter =
            filters.at(layer) = {octave, side, side / 2 >> octave, fitting(columns), fitting(rows)};
        for (int i = 0; i < 8; ++i) {
            filter.xx.at(i) = place(at(i / 2 * 3), at(i % 2 == 0 ? 2 : 7));
            filter.yy.at(i) = place(at(i % 2 == 0 ? 2 : 7), at(i / 2 * 3));
        }
        for (int i = 0; i < 3; ++i) {
            filter.strip_weights.at(i) =
                (i == 1 ? -2.0F : 1.0F) / static_cast<float>((at(3 * i + 3) - at(3 * i)) * (at(7) - at(2)));
        }
        for (int square = 0; square < 4; ++square) {
            const int left = 1 + 4 * (square % 2);
            const int top = 1 + 4 * (square / 2);
            for (int i = 0; i < 4; ++i) {
                filter.xy.at(4 * square + i) = place(at(left + 3 * (i % 2)), at(top + 3 * (i / 2)));
            }
            filter.square_weights.at(square) =
                (left == top ? 1.0F : -1.0F) /
                static_cast<float>((at(left + 3) - at(left)) * (at(top + 3) - at(top)));
        }
    }
    return filters;
}

FCCD_PORTABLE float box(const std::uint32_t* corner, const int* places) {
    return static_cast<float>(
        static_cast<int>((corner[places[3]] - corner[places[2]]) - (corner[places[1]] - corner[places[0]])));
}

FCCD_PORTABLE float strips(const Filter& filter, const std::uint32_t* corner, const int* places) {
    return box(corner, places) * filter.strip_weights[0] + box(corner, places + 2) * filter.strip_weights[1] +
           box(corner, places + 4) * filter.strip_weights[2];
}

/// The determinant of the Hessian.
FCCD_PORTABLE float response_at(const Filter& filter, const std::uint32_t* corner) {
    const int* const places = filter.xy.data();
    const float xy = box(corner, places) * filter.square_weights[0] +
                     box(corner, places + 4) * filter.square_weights[1] +
                     box(corner, places + 8) * filter.square_weights[2] +
                     box(corner, places + 12) * filter.square_weights[3];
    return strips(filter, corner, filter.xx.data()) * strips(filter, corner, filter.yy.data()) -
           0.81F * xy * xy;
}

/// `at(dx, dy, dlayer)` is the response of a neighbouring cell.
template <typename At>
FCCD_PORTABLE bool is_peak(const At& at) {
    for (int i = 0; i < 27; ++i) {
        if (i != 13 && at(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1) >= at(0, 0, 0)) {
            return false;
        }
    }
    return true;
}

/// Takes one Newton step from a peak. False if that leaves the cell.
template <typename At>
FCCD_PORTABLE bool locate(const Filter& filter, const std::uint32_t* corner, int column, int row,
                          const At& at, Point& point) {
    const double gx = (at(-1, 0, 0) - at(1, 0, 0)) / 2;
    const double gy = (at(0, -1, 0) - at(0, 1, 0)) / 2;
    const double gs = (at(0, 0, -1) - at(0, 0, 1)) / 2;
    const double xx = at(-1, 0, 0) - 2 * at(0, 0, 0) + at(1, 0, 0);
    const double yy = at(0, -1, 0) - 2 * at(0, 0, 0) + at(0, 1, 0);
    const double ss = at(0, 0, -1) - 2 * at(0, 0, 0) + at(0, 0, 1);
    const double xy = (at(1, 1, 0) - at(-1, 1, 0) - at(1, -1, 0) + at(-1, -1, 0)) / 4;
    const double xs = (at(1, 0, 1) - at(-1, 0, 1) - at(1, 0, -1) + at(-1, 0, -1)) / 4;
    const double ys = (at(0, 1, 1) - at(0, -1, 1) - at(0, 1, -1) + at(0, -1, -1)) / 4;
    const double minor_xy = xs * ys - xy * ss;
    const double minor_xs = xy * ys - xs * yy;
    const double minor_ys = xy * xs - xx * ys;
    const double determinant = xx * (yy * ss - ys * ys) + xy * minor_xy + xs * minor_xs;
    const double dx = ((yy * ss - ys * ys) * gx + minor_xy * gy + minor_xs * gs) / determinant;
    const double dy = (minor_xy * gx + (xx * ss - xs * xs) * gy + minor_ys * gs) / determinant;
    const double ds = (minor_xs * gx + minor_ys * gy + (xx * yy - xy * xy) * gs) / determinant;
    const bool near = std::fabs(dx) <= 1 && std::fabs(dy) <= 1 && std::fabs(ds) <= 1;
    if (!near || (dx == 0 && dy == 0 && ds == 0)) {
        return false;
    }
    const int stride = 1 << filter.octave;
    const double centre = (filter.side - 1) / 2.0;
    const float trace = strips(filter, corner, filter.xx.data()) + strips(filter, corner, filter.yy.data());
    point = {static_cast<float>((column - filter.first_cell + dx) * stride + centre),
             static_cast<float>((row - filter.first_cell + dy) * stride + centre),
             static_cast<float>(std::rint(filter.side + ds * 6 * stride)),
             0,
             at(0, 0, 0),
             filter.octave,
             (trace > 0 ? 1 : 0) - (trace < 0 ? 1 : 0)};
    return true;
}

}  // namespace fccd::features::surf
