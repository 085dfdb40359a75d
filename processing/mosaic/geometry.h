#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace fccd::mosaic {

using Index = std::ptrdiff_t;

/// A place or a displacement in pixels, with x to the right and y downwards. Only volumes use z.
struct Vector {
    double x = 0;
    double y = 0;
    double z = 0;

    Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
    [[nodiscard]] double length() const { return std::sqrt(x * x + y * y + z * z); }
    /// 0 if it points more along x, and 1 if more along y.
    [[nodiscard]] std::size_t axis() const { return std::abs(y) > std::abs(x) ? 1 : 0; }
};

/// The pixels from (left, top) up to, and without, (right, bottom).
struct Box {
    Index left = 0;
    Index top = 0;
    Index right = 0;
    Index bottom = 0;

    [[nodiscard]] Index columns() const { return std::max<Index>(right - left, 0); }
    [[nodiscard]] Index rows() const { return std::max<Index>(bottom - top, 0); }
    [[nodiscard]] Index area() const { return columns() * rows(); }
    [[nodiscard]] Box moved(Index x, Index y) const { return {left + x, top + y, right + x, bottom + y}; }
    [[nodiscard]] Box moved(Vector by) const { return moved(std::lrint(by.x), std::lrint(by.y)); }
    [[nodiscard]] Box grown(Index by) const { return {left - by, top - by, right + by, bottom + by}; }
    [[nodiscard]] Box operator&(const Box& other) const {
        return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
                std::min(bottom, other.bottom)};
    }
    [[nodiscard]] bool contains(Index x, Index y) const {
        return x >= left && x < right && y >= top && y < bottom;
    }
};

/// Where a step of one pixel along each axis of the stage leads in the image. A step along z stays as it is.
struct LinearMap {
    Vector x{1, 0};
    Vector y{0, 1};

    Vector operator()(Vector step) const { return x * step.x + y * step.y + Vector{0, 0, step.z}; }
};

}  // namespace fccd::mosaic
