#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fccd::mosaic {

/// The names of a folder's tiles, in the spelling of Fiji, MIST or ASHLAR: "tile_{iii}.tif".
class NamePattern {
public:
    enum Field : std::uint8_t { number, column, row, z, channel };
    struct Fields {
        /// 0 for those that the pattern lacks.
        std::array<std::size_t, channel> numbers{};
        std::string channel_name{};
    };

    /// Throws InputError unless it has either a running number, or a row or a column.
    explicit NamePattern(std::string_view text);

    [[nodiscard]] bool has(Field field) const;
    [[nodiscard]] std::optional<Fields> match(std::string_view name) const;
    [[nodiscard]] std::string name_of(const Fields& fields) const;

private:
    struct Part {
        Field field;
        std::size_t width;
        /// The text up to the next field.
        std::string after;
    };

    std::string start_;
    std::vector<Part> parts_;
};

/// The path of a stage over a grid.
struct ScanOrder {
    std::size_t columns = 0;
    std::size_t rows = 0;
    bool by_columns = false;
    bool snake = false;
    bool from_right = false;
    bool from_bottom = false;

    /// The column and the row of a tile that is numbered from 0, counted from the corner where the scan
    /// starts.
    [[nodiscard]] std::pair<std::size_t, std::size_t> cell_of(std::size_t number) const;
};

}  // namespace fccd::mosaic
