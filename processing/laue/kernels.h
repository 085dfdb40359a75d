#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

/// The inner loops, compiled for each SIMD target and chosen at run time.
namespace fccd::laue::kernels {

/// Makes NaN of every value that is not from `low` to `high`.
void mask_outside(std::span<float> values, float low, float high);

/// Adds each value that is not NaN to its sum, and 1 to its count.
void accumulate(std::span<const float> values, std::span<float> sums, std::span<float> counts);

/// Gives the places at which a value exceeds `threshold` plus the mix of `first` and a `share` of `second`.
/// Returns how many there are. `places` has room for all.
std::size_t find_above(std::span<const float> values, std::span<const float> first,
                       std::span<const float> second, float share, float threshold,
                       std::span<std::uint32_t> places);

/// Unit vectors as three lists, padded with zeros to whole SIMD vectors.
struct Directions {
    static constexpr std::size_t padding = 16;
    std::vector<float> x{};
    std::vector<float> y{};
    std::vector<float> z{};
};

/// Finds the one of a few hundred axes that is near a direction, through a grid on three faces of a cube.
struct AxisGrid {
    static constexpr std::int32_t side = 128;
    /// Axis 0 is the zero vector, and stands for none.
    Directions axes{};
    std::vector<std::int32_t> cells{};
};

/// How many of the `directions`, once multiplied by `rotation`, have a cosine of at least `cosine` to an
/// axis. The face of a direction is that of its largest component, and its cell is given by the next two, in
/// cyclic order, divided by that.
std::size_t count_near(const AxisGrid& grid, const std::array<float, 9>& rotation,
                       const Directions& directions, float cosine);

}  // namespace fccd::laue::kernels
