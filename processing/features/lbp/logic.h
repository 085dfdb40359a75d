#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "processing/features/portable.h"

/// Local binary patterns, pixel by pixel. Ties are decided by the last bit of a double, so every operation
/// here is scikit-image's, in its order, and none may be fused.
namespace fccd::features::lbp {

enum class Method : std::uint8_t { plain, ror, uniform, nri_uniform };

inline constexpr int most_points = 24;
/// In place of the pattern of a pixel that is unknown, or has an unknown neighbour.
inline constexpr std::uint32_t unknown = 0xFFFFFFFF;

/// How far a neighbour is along one axis.
struct Offset {
    double exact = 0;
    int low = 0;
    int high = 0;

    /// The weight of the pixel at `high`. Its rounding depends on the `place` of the centre.
    [[nodiscard]] FCCD_PORTABLE double fraction(int place) const { return (place + exact) - (place + low); }
    [[nodiscard]] FCCD_PORTABLE bool whole() const { return low == high; }
};

struct Circle {
    int points;
    Method method;
    std::array<Offset, most_points> dx{};
    std::array<Offset, most_points> dy{};

    Circle(int count, double radius, Method chosen) : points{count}, method{chosen} {
        const auto offset = [](double distance) {
            const double exact = std::rint(distance * 1e5) / 1e5;
            return Offset{exact, static_cast<int>(std::floor(exact)), static_cast<int>(std::ceil(exact))};
        };
        for (int p = 0; p < points; ++p) {
            const double angle = 2 * std::numbers::pi * p / points;
            dx.at(p) = offset(radius * std::cos(angle));
            dy.at(p) = offset(-radius * std::sin(angle));
        }
    }

    [[nodiscard]] FCCD_PORTABLE int bins() const {
        if (method == Method::uniform) {
            return points + 2;
        }
        return method == Method::nri_uniform ? points * (points - 1) + 3 : 1 << points;
    }
};

FCCD_PORTABLE double blend(double low, double high, double fraction) {
    return (1 - fraction) * low + fraction * high;
}

template <typename Pixel>
FCCD_PORTABLE std::uint32_t pattern_at(const Circle& circle, const Grey<Pixel>& image, int x, int y) {
    const auto pixel = [&](int column, int row) -> double {
        return column >= 0 && column < image.columns && row >= 0 && row < image.rows ? image.row(row)[column]
                                                                                     : 0;
    };
    const double centre = pixel(x, y);
    double sum = centre;
    std::uint32_t pattern = 0;
    for (int p = 0; p < circle.points; ++p) {
        const Offset& dx = circle.dx[p];
        const Offset& dy = circle.dy[p];
        const auto along = [&](int row) {
            return dx.whole() ? pixel(x + dx.low, row)
                              : blend(pixel(x + dx.low, row), pixel(x + dx.high, row), dx.fraction(x));
        };
        const double sample =
            dy.whole() ? along(y + dy.low) : blend(along(y + dy.low), along(y + dy.high), dy.fraction(y));
        pattern |= sample >= centre ? 1U << p : 0U;
        sum += sample;
    }
    return std::isnan(sum) ? unknown : pattern;
}

FCCD_PORTABLE std::uint32_t count_ones(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return std::popcount(bits);
#endif
}

/// The pixel's code, which is also its bin.
FCCD_PORTABLE std::uint32_t code_of(const Circle& circle, std::uint32_t pattern) {
    const auto points = static_cast<std::uint32_t>(circle.points);
    const auto turned = [points](std::uint32_t bits) {
        return (bits << 1U | bits >> (points - 1)) & ((1U << points) - 1);
    };
    if (circle.method == Method::plain) {
        return pattern;
    }
    if (circle.method == Method::ror) {
        std::uint32_t least = pattern;
        for (std::uint32_t turn = 1; turn < points; ++turn) {
            pattern = turned(pattern);
            least = std::min(least, pattern);
        }
        return least;
    }
    const std::uint32_t ones = count_ones(pattern);
    const std::uint32_t run_starts = pattern & ~turned(pattern);
    if (count_ones(run_starts) > 1) {
        return circle.bins() - 1;
    }
    if (circle.method == Method::uniform || ones == 0) {
        return ones;
    }
    return 1 + (ones - 1) * points + (ones == points ? 0 : (points - count_ones(run_starts - 1)) % points);
}

}  // namespace fccd::features::lbp
