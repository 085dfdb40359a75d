#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

/// The 16 bits that the camera sends for a pixel.
namespace fccd::pixel_word {

inline constexpr std::uint16_t adc_mask = 0x1FFF;
inline constexpr std::uint16_t bad_bit = 0x2000;
inline constexpr std::uint16_t gain_mask = 0xC000;
inline constexpr std::uint16_t gain_x4 = 0x8000;
inline constexpr std::uint16_t gain_x8 = 0xC000;

/// Gain ranges are numbered 0 (sensitive), 1 (x4) and 2 (x8).
inline constexpr std::size_t ranges = 3;

/// The converter's value, whatever the gain. NaN if the word is bad.
constexpr float value_of(std::uint16_t word) {
    return (word & bad_bit) != 0 ? std::numeric_limits<float>::quiet_NaN()
                                 : static_cast<float>(word & adc_mask);
}

/// Camera software disagrees on the gain code 01. It is read as the sensitive range, and counted.
constexpr std::size_t range_of(std::uint16_t word) {
    const unsigned code = word >> 14U;
    return code < 2 ? 0 : code - 1;
}

}  // namespace fccd::pixel_word
