#pragma once

#include <cstdint>

namespace fccd {

/// A well-mixed number that depends on nothing but its arguments, so that no result depends on the order
/// in which pixels are made.
template <typename... More>
constexpr std::uint64_t hash_of(std::uint64_t first, More... more) {
    std::uint64_t bits = first + 0x9E3779B97F4A7C15;  // SplitMix64's constants
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
    bits ^= bits >> 31U;
    ((bits = hash_of(bits ^ static_cast<std::uint64_t>(more))), ...);
    return bits;
}

/// From 0 up to, but not including, 1.
constexpr double uniform_from(std::uint64_t bits) {
    return static_cast<double>(bits >> 11U) * 0x1p-53;
}

/// Keeps apart the random numbers that one seed gives to different uses.
enum class Use : std::uint8_t { gaussians, pedestal, noise_level, noise, hit, field, photon, fault };

}  // namespace fccd
