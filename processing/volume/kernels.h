#pragma once

#include <cstddef>
#include <span>

namespace fccd::volume {

struct Tap {
    /// From the input voxel that is in the output's place.
    std::ptrdiff_t offset_bytes;
    float weight;
};

/// Makes each sample of a row from its taps, of which there is at least one. `input` is in the place of the
/// first. Every sample goes through the same arithmetic, wherever in a row it lies.
using RowKernel = void (*)(const std::byte* input, std::span<const Tap> taps, std::span<std::byte> output);

/// Of floats.
[[nodiscard]] RowKernel weighted_sum_kernel();

enum class Rank : unsigned char {
    minimum,
    maximum,
    /// The samples' type must be able to count the taps.
    median,
    /// Of nine taps, each with its two neighbours in the row.
    median_of_27,
};
/// Of unsigned integers of that size. Weights are ignored.
[[nodiscard]] RowKernel rank_kernel(Rank rank, std::size_t sample_bytes);

}  // namespace fccd::volume
