#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace fccd {

/// The size of an image, and the order in which the camera reads it out.
///
/// The chip is read from two opposite edges through 96 channels each. One *conversion* is a word from each
/// of the 192 channels, and `channel_width` conversions make a *row pair*: row y and, turned by 180 degrees,
/// the row that is as far from the other edge.
class Geometry {
public:
    static constexpr std::size_t channels_per_half = 96;
    static constexpr std::size_t conversion_words = 2 * channels_per_half;
    static constexpr std::size_t min_channel_width = 10;
    static constexpr std::size_t max_channel_width = 16;
    static constexpr std::size_t max_columns = channels_per_half * max_channel_width;
    static constexpr std::size_t max_rows = 2050;

    /// Throws InputError for a size that the camera cannot send.
    Geometry(std::size_t columns, std::size_t rows);
    /// From text such as "960x92".
    [[nodiscard]] static Geometry parse(std::string_view text);
    [[nodiscard]] static bool is_valid(std::size_t columns, std::size_t rows);

    [[nodiscard]] std::size_t columns() const { return columns_; }
    [[nodiscard]] std::size_t rows() const { return rows_; }
    [[nodiscard]] std::size_t pixels() const { return columns_ * rows_; }
    /// Columns that one channel reads, overscan included.
    [[nodiscard]] std::size_t channel_width() const { return columns_ / channels_per_half; }
    [[nodiscard]] std::string text() const;

    /// The channel, counted along its half's row, of word `slot` of a conversion.
    [[nodiscard]] static constexpr std::size_t channel_of_slot(std::size_t slot) {
        return 48 * (slot / 4 % 2) + 12 * (3 - slot % 4) + slot / 16;
    }
    /// The row-major index of the pixel that the camera sends in place `word`.
    [[nodiscard]] std::size_t pixel_of_word(std::size_t word) const;

    bool operator==(const Geometry&) const = default;

private:
    std::size_t columns_;
    std::size_t rows_;
};

}  // namespace fccd
