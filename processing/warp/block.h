#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace fccd::warp {

/// Pixels from `left` up to but not including `right`, and likewise down.
struct Box {
    std::int32_t left = 0;
    std::int32_t top = 0;
    std::int32_t right = 0;
    std::int32_t bottom = 0;

    bool operator==(const Box&) const = default;

    [[nodiscard]] std::int32_t columns() const { return right - left; }
    [[nodiscard]] std::int32_t rows() const { return bottom - top; }
    [[nodiscard]] bool empty() const { return right <= left || bottom <= top; }
    [[nodiscard]] Box within(const Box& other) const {
        return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
                std::min(bottom, other.bottom)};
    }
    [[nodiscard]] Box joined(const Box& other) const {
        return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
                std::max(bottom, other.bottom)};
    }
};

/// One coordinate of the input, over a patch: base + the sum of factors[3j + i] u^i v^j.
struct Biquadratic {
    /// Kept apart, so that floats are as exact at the far end of an image as at its origin.
    std::int32_t base = 0;
    std::array<float, 9> factors{};
};

/// The mapping over a square of the output. u and v count pixels from its corner.
struct Patch {
    Box square;
    Biquadratic x;
    Biquadratic y;
};

/// The unit of all schedules: a few output pixels, and where they come from.
struct Block {
    static constexpr std::int32_t side = 32;

    Patch patch;
    /// Within the patch and within one output tile, and at most `side` wide and high.
    Box pixels;
    /// Holds every input pixel that they draw on.
    Box reach;
};

}  // namespace fccd::warp
