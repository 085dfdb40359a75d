#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "processing/core/buffer.h"
#include "processing/fastccd/geometry.h"
#include "processing/fastccd/pixel_word.h"

/// The loops over every pixel, compiled for each SIMD target and chosen when first called.
/// `words` are always a frame's pixel words as sent: big-endian, in the camera's order.
namespace fccd::kernels {

/// The name of the target in use, such as "AVX2".
[[nodiscard]] std::string simd_target();

void descramble(const Geometry& geometry, std::span<const std::uint16_t> words,
                std::span<std::uint16_t> image);

/// How many elements the outputs of `sparsify` need beyond one for each pixel.
inline constexpr std::size_t sparsify_slack = 128;

/// The outputs of `sparsify` hold this many kept pixels at their start and at their end.
struct Kept {
    std::size_t top;
    std::size_t bottom;
};

/// Descrambles, and keeps each pixel whose word is at least its `threshold`, in ascending order.
/// The value kept is the word less its `level`, or the word itself if any of its top three bits is set.
Kept sparsify(const Geometry& geometry, std::span<const std::uint16_t> words,
              std::span<const std::uint16_t> threshold, std::span<const std::uint16_t> level,
              std::span<std::uint32_t> index, std::span<std::uint16_t> value);

/// The same for an image that is descrambled already.
Kept sparsify_image(const Geometry& geometry, std::span<const std::uint16_t> image,
                    std::span<const std::uint16_t> threshold, std::span<const std::uint16_t> level,
                    std::span<std::uint32_t> index, std::span<std::uint16_t> value);

/// Sets `difference` to `image` less `level`.
void subtract(std::span<const std::uint16_t> image, std::span<const std::uint16_t> level,
              std::span<float> difference);

/// The place of the first value with any of its top three bits set, or the size if there is none.
[[nodiscard]] std::size_t find_flagged(std::span<const std::uint16_t> values);

/// Calls `visit` with the place of each value that has any of its top three bits set.
void for_each_flagged(std::span<const std::uint16_t> values, const auto& visit) {
    for (std::size_t i = find_flagged(values); i < values.size();) {
        visit(i++);
        if (i < values.size() && values[i] < pixel_word::bad_bit) {
            i += find_flagged(values.subspan(i));
        }
    }
}

/// Sums over a few frames for one gain range, in the camera's order. Narrow, so that they stay in the cache.
struct ShortSums {
    /// Full-scale squares overflow 32 bits after this many frames.
    static constexpr unsigned max_frames = 64;
    /// `sum` carries the number of samples from this bit up.
    static constexpr unsigned count_shift = 20;

    AlignedVector<std::uint32_t> sum;
    AlignedVector<std::uint32_t> squares;
    /// The highest value, and the most that any value fell short of full scale.
    AlignedVector<std::uint16_t> highest;
    AlignedVector<std::uint16_t> deepest;
};

/// Adds the words of gain range `range` that lack the bad bit. Returns whether any word is of a coarse range.
bool accumulate(std::span<const std::uint16_t> words, std::size_t range, ShortSums& sums);

}  // namespace fccd::kernels
