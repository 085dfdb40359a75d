#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "processing/fastccd/dark.h"

namespace fccd {

struct BaselineShift {
    /// 0 to 95 in the top half, 96 to 191 in the bottom one.
    std::uint32_t channel;
    float counts;
    /// The same in units of the channel's noise.
    float sigmas;
};

/// Compares each channel's unlit pixels with its dark, in a few rows of a frame.
/// A baseline that has fallen loses photons under the threshold, and nothing else would show it.
class BaselineWatch {
public:
    explicit BaselineWatch(const Dark& dark);

    /// The channel that is furthest off, if any is off by more than 1.5 times its noise.
    [[nodiscard]] std::optional<BaselineShift> check(std::span<const std::uint16_t> words) const;

private:
    static constexpr std::size_t slots = Geometry::conversion_words;

    std::size_t first_word_;
    /// The dark of the sampled words, in the camera's order.
    std::vector<std::int32_t> levels_;
    std::array<float, slots> noise_{};
    /// A pixel this far over its dark holds a photon.
    std::array<std::int32_t, slots> lit_from_{};
};

}  // namespace fccd
