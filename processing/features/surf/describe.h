#pragma once

#include <numbers>

#include "processing/features/surf/detect.h"

/// SURF's orientation and descriptor. Each is the work of one block of threads.
namespace fccd::features::surf {

inline constexpr int descriptor_size = 64;
inline constexpr int patch_side = 21;

struct Feature {
    Point point;
    std::array<float, descriptor_size> descriptor;
};

/// Has a first row and a first column of zeros.
struct Integral {
    const std::uint32_t* sums;
    std::ptrdiff_t pitch;

    [[nodiscard]] FCCD_PORTABLE int box(int left, int top, int width, int height) const {
        const std::uint32_t* const upper = sums + top * pitch + left;
        const std::uint32_t* const lower = upper + height * pitch;
        return static_cast<int>(lower[width] - lower[0] - upper[width] + upper[0]);
    }
};

/// The turned square round a point, which is sampled at unit steps and then shrunk to the patch.
struct Window {
    float x;
    float y;
    float cosine;
    float sine;
    int side;

    struct Spot {
        /// Of the upper left of four pixels.
        int index;
        float right;
        float down;
    };

    [[nodiscard]] FCCD_PORTABLE Spot spot(const Grey<std::uint8_t>& image, int column, int row) const {
        const float u = static_cast<float>(2 * column - side + 1) / 2;
        const float v = static_cast<float>(2 * row - side + 1) / 2;
        const float at_x =
            std::min(std::max(x - v * sine + u * cosine, 0.0F), static_cast<float>(image.columns - 1));
        const float at_y =
            std::min(std::max(y + v * cosine + u * sine, 0.0F), static_cast<float>(image.rows - 1));
        const int left = std::min(static_cast<int>(at_x), image.columns - 2);
        const int top = std::min(static_cast<int>(at_y), image.rows - 2);
        return {top * image.columns + left, at_x - static_cast<float>(left), at_y - static_cast<float>(top)};
    }

    // Samples `first(cell)` up to `end(cell)` lie in a cell of the patch, each by `overlap` 21sts.
    [[nodiscard]] FCCD_PORTABLE int first(int cell) const { return cell * side / patch_side; }
    [[nodiscard]] FCCD_PORTABLE int end(int cell) const { return ((cell + 1) * side - 1) / patch_side + 1; }
    [[nodiscard]] FCCD_PORTABLE int overlap(int sample, int cell) const {
        return std::min((sample + 1) * patch_side, (cell + 1) * side) -
               std::max(sample * patch_side, cell * side);
    }
    /// From the sum of a cell's samples, each times both its overlaps.
    [[nodiscard]] FCCD_PORTABLE float mean(int sum) const {
        return static_cast<float>(std::rint(static_cast<double>(sum) / (side * side)));
    }
};

FCCD_PORTABLE std::uint32_t four_pixels(const Grey<std::uint8_t>& image, int index) {
    const std::uint8_t* const upper = image.pixels + index;
    const std::uint8_t* const lower = upper + image.columns;
    const auto pair = [](const std::uint8_t* at) { return static_cast<std::uint16_t>(at[0] | at[1] << 8U); };
    return pair(upper) | static_cast<std::uint32_t>(pair(lower)) << 16U;
}

FCCD_PORTABLE int sample_of(std::uint32_t four, float right, float down) {
    const auto pixel = [four](unsigned i) {
        return static_cast<float>(static_cast<int>(four >> 8 * i & 255U));
    };
    const float upper = pixel(0) + right * (pixel(1) - pixel(0));
    const float lower = pixel(2) + right * (pixel(3) - pixel(2));
    return static_cast<int>(std::rint(upper + down * (lower - upper)));
}

/// What the threads of a block share.
struct Workspace {
    static constexpr int reach = 6;
    static constexpr int across = 2 * reach + 1;
    static constexpr int gradients = across * across;
    static constexpr int directions = 72;
    static constexpr int cells = patch_side * patch_side;

    std::array<float, gradients> gradient_x;
    std::array<float, gradients> gradient_y;
    std::array<int, gradients> degrees;
    std::array<float, directions> sum_x;
    std::array<float, directions> sum_y;
    Window window;
    std::array<float, cells> patch;
    std::array<float, descriptor_size> sums;
};

FCCD_PORTABLE float degrees_of(float x, float y) {
    const float degrees = std::atan2(y, x) * (180 / std::numbers::pi_v<float>);
    return degrees < 0 ? degrees + 360 : degrees;
}

FCCD_PORTABLE float gaussian(float x, float y, float sigma) {
    return std::exp(-(x * x + y * y) / (2 * sigma * sigma));
}

FCCD_PORTABLE float scale_of(const Point& point) {
    return point.size * 1.2F / 9;
}

FCCD_PORTABLE void measure_gradient(const Grey<std::uint8_t>& image, const Integral& integral,
                                    const Point& point, int i, Workspace& work) {
    const int steps_down = i / Workspace::across;
    const auto u = static_cast<float>(i % Workspace::across - Workspace::reach);
    const auto v = static_cast<float>(steps_down - Workspace::reach);
    const float scale = scale_of(point);
    const int half = static_cast<int>(std::rint(2 * scale));
    const int side = 2 * half;
    const int left = static_cast<int>(std::rint(point.x + u * scale - static_cast<float>(side - 1) / 2));
    const int top = static_cast<int>(std::rint(point.y + v * scale - static_cast<float>(side - 1) / 2));
    int x = 0;
    int y = 0;
    if (u * u + v * v <= Workspace::reach * Workspace::reach && left >= 0 && top >= 0 &&
        left + side <= image.columns && top + side <= image.rows) {
        x = integral.box(left + half, top, half, side) - integral.box(left, top, half, side);
        y = integral.box(left, top + half, side, half) - integral.box(left, top, side, half);
    }
    work.gradient_x[i] = static_cast<float>(x) * gaussian(u, v, 2.5F);
    work.gradient_y[i] = static_cast<float>(y) * gaussian(u, v, 2.5F);
    work.degrees[i] = static_cast<int>(std::rint(degrees_of(static_cast<float>(x), static_cast<float>(y))));
}

/// Sets the point's angle, and `work.window`.
template <typename Block>
FCCD_PORTABLE void orient(const Block& block, const Grey<std::uint8_t>& image, const Integral& integral,
                          Point& point, Workspace& work) {
    block.each(Workspace::gradients, [&](int i) { measure_gradient(image, integral, point, i, work); });
    block.each(Workspace::directions, [&](int direction) {
        float x = 0;
        float y = 0;
        for (int i = 0; i < Workspace::gradients; ++i) {
            const int apart = std::abs(work.degrees[i] - 5 * direction);
            const float share = std::min(apart, 360 - apart) < 30 ? 1 : 0;
            x += share * work.gradient_x[i];
            y += share * work.gradient_y[i];
        }
        work.sum_x[direction] = x;
        work.sum_y[direction] = y;
    });
    block.each(1, [&](int) {
        float longest = 0;
        work.window = {point.x, point.y, 1, 0, static_cast<int>(patch_side * scale_of(point))};
        for (int direction = 0; direction < Workspace::directions; ++direction) {
            const float x = work.sum_x[direction];
            const float y = work.sum_y[direction];
            if (const float length = std::sqrt(x * x + y * y); length > longest) {
                longest = length;
                work.window.cosine = x / length;
                work.window.sine = y / length;
            }
        }
        point.angle = std::fmod(degrees_of(work.window.cosine, work.window.sine), 360.0F);
    });
}

/// From `work.patch`.
template <typename Block>
FCCD_PORTABLE void describe(const Block& block, Workspace& work, Feature& feature) {
    block.each(descriptor_size / 4, [&](int square) {
        std::array<float, 4> sums{};
        for (int i = 0; i < 25; ++i) {
            const int column = square % 4 * 5 + i % 5;
            const int row = square / 4 * 5 + i / 5;
            const float* const upper = &work.patch[row * patch_side + column];
            const float* const lower = upper + patch_side;
            const float weight =
                gaussian(static_cast<float>(column) - 9.5F, static_cast<float>(row) - 9.5F, 3.3F);
            const float dx = (upper[1] - upper[0] + lower[1] - lower[0]) * weight;
            const float dy = (lower[0] - upper[0] + lower[1] - upper[1]) * weight;
            sums = {sums[0] + dx, sums[1] + dy, sums[2] + std::fabs(dx), sums[3] + std::fabs(dy)};
        }
        for (int i = 0; i < 4; ++i) {
            work.sums[4 * square + i] = sums[i];
        }
    });
    block.each(1, [&](int) {
        float squares = 0;
        for (const float sum : work.sums) {
            squares += sum * sum;
        }
        for (int i = 0; i < descriptor_size; ++i) {
            feature.descriptor[i] = squares > 0 ? work.sums[i] / std::sqrt(squares) : 0;
        }
    });
}

}  // namespace fccd::features::surf
