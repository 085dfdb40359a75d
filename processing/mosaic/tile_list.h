#pragma once

#include <optional>
#include <span>

#include "processing/io/text_file.h"
#include "processing/mosaic/registration.h"

namespace fccd::mosaic {

/// A line of Fiji's TileConfiguration.txt.
struct ListedTile {
    /// Relative to the list.
    std::string file;
    /// Which image of that file, in a list that says so.
    std::optional<std::size_t> series;
    Vector position;
};

// Both parsers throw InputError with the line.

/// Only `volumes` may differ in z.
[[nodiscard]] std::vector<ListedTile> parse_tile_list(const TextFile& file, bool volumes = false);
[[nodiscard]] std::string format_tile_list(std::span<const ListedTile> tiles, bool volumes = false);

/// Lines of "first, second, dx, dy", in which tiles are called by their `names`.
[[nodiscard]] std::vector<Pin> parse_pins(const TextFile& file, std::span<const std::string> names);

}  // namespace fccd::mosaic
