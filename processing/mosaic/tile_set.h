#pragma once

#include "processing/io/store/tiff_series.h"
#include "processing/mosaic/geometry.h"

namespace fccd::mosaic {

struct Tile {
    /// What reports call it: its file, with "#" and the series if that holds several.
    std::string name;
    /// With z fastest, then c, then t.
    std::vector<TiffSeries::Plane> planes;
    /// The file that describes it, and which image of that it is, if there are several.
    std::filesystem::path file;
    std::optional<std::size_t> series;
    Vector nominal;
    /// It stays the same while a watched folder fills.
    std::size_t id = 0;
};

struct TileSet {
    /// Of each tile.
    ImageLayout layout{};
    std::vector<Tile> tiles{};
    /// The names of the tiles or files that were expected and are not there.
    std::vector<std::string> missing{};
    std::vector<std::string> warnings{};

    [[nodiscard]] Box box() const {
        return {0, 0, static_cast<Index>(layout.shape.x), static_cast<Index>(layout.shape.y)};
    }
    [[nodiscard]] std::size_t plane_bytes() const {
        return layout.shape.x * layout.shape.y * sample_bytes(layout.type);
    }
};

}  // namespace fccd::mosaic
