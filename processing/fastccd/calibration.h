#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "processing/fastccd/counters.h"
#include "processing/fastccd/dark.h"

namespace fccd {

/// T = D + sigma N for the sensitive range, as stored in a run file.
[[nodiscard]] std::vector<float> threshold_image(const Dark& dark, double sigma);

/// A dark in the integer form that the kernels use, and the rule for the words that they leave alone.
class Calibration {
public:
    struct Correction {
        /// Dark-subtracted and multiplied. Empty if the pixel is unknown.
        std::optional<std::int32_t> value;
        /// Whether the value is in doubt, so that the raw word must be stored too.
        bool keep_word;
    };

    Calibration(const Dark& dark, double sigma, std::array<std::int32_t, pixel_word::ranges> multipliers);

    /// The least word that is kept, which is over the level, so that no zero is stored.
    [[nodiscard]] std::span<const std::uint16_t> threshold() const { return threshold_; }
    /// The rounded sensitive dark.
    [[nodiscard]] std::span<const std::uint16_t> level() const { return levels_[0]; }

    /// Corrects a word that has any of its top three bits set, and counts what was unusual about it.
    [[nodiscard]] Correction correct(std::size_t pixel, std::uint16_t word, Counters& counters) const;

    /// Dark-subtracts a descrambled image, with NaN for what is unknown. Words whose pixel has no dark get
    /// the bad bit. `corrected` hears of each word that needed `correct`.
    void subtract(std::span<std::uint16_t> image, std::span<float> values, Counters& counters,
                  const std::function<void(std::size_t, const Correction&)>& corrected) const;

    /// The level of a pixel with no dark. Subtracting it from a plain word sets the bad bit.
    static constexpr std::uint16_t no_level = 0x10000 - pixel_word::bad_bit;

private:
    AlignedVector<std::uint16_t> threshold_;
    std::array<AlignedVector<std::uint16_t>, pixel_word::ranges> levels_;
    std::array<std::int32_t, pixel_word::ranges> multipliers_;
};

}  // namespace fccd
