#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace fccd {

/// Red, green and blue.
using Colour = std::array<std::uint8_t, 3>;

enum class ColourMap : std::uint8_t { viridis, inferno, cividis, grey, diverging };

inline constexpr auto colour_map_names =
    std::to_array<std::string_view>({"Viridis", "Inferno", "Cividis", "Grey", "Blue to red"});

/// For unknown pixels. It is in none of the maps.
inline constexpr Colour unknown_colour{255, 0, 255};

/// `position` is clamped to 0..1. NaN gives the unknown colour.
[[nodiscard]] Colour colour_at(ColourMap map, float position);

struct Limits {
    float low = 0;
    float high = 1;

    bool operator==(const Limits&) const = default;
};

/// From the 0.5th to the 99.5th percentile of the finite values, and never empty. Where those are equal, as
/// in an image of a few photons, the top comes from the values above them.
[[nodiscard]] Limits robust_limits(std::span<const float> values);

}  // namespace fccd
