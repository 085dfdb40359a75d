#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace fccd::laue {

/// The cells of a map. Cell (0, 0) is centred on (x, y), and both steps are positive.
struct Grid {
    double x = 0;
    double y = 0;
    double step_x = 1;
    double step_y = 1;
    std::size_t columns = 0;
    std::size_t rows = 0;

    [[nodiscard]] std::size_t cells() const { return columns * rows; }
    /// Counted row by row. Empty for a position outside.
    [[nodiscard]] std::optional<std::size_t> cell_at(double scan_x, double scan_y) const;
};

struct MapInfo {
    enum class Kind : std::uint8_t {
        magnitude,
        /// Its colour scale is centred on zero.
        signed_value,
        /// Whole numbers that name things, each with a colour of its own.
        label,
        /// It has colours, and no values.
        colour,
    };

    std::string_view name;
    std::string_view title;
    std::string_view unit{};
    Kind kind = Kind::magnitude;
};

[[nodiscard]] std::span<const MapInfo> map_table();

}  // namespace fccd::laue
