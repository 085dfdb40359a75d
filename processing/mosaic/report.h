#pragma once

#include "processing/mosaic/placement.h"
#include "processing/mosaic/tile_map.h"
#include "processing/mosaic/tile_set.h"

namespace fccd::mosaic {

/// The files that go beside a mosaic, and are named after it.
class Report {
public:
    /// Aligned `volumes` have z as well, and only the tile list and the table of seams.
    Report(const std::filesystem::path& mosaic, bool overwrite, bool volumes = false);

    /// The tile list, the tables of tiles and of seams, and the picture.
    [[nodiscard]] std::vector<std::filesystem::path> paths() const;
    /// Throws InputError if a name is taken and may not be replaced.
    void check_names() const;

    /// For Fiji, or for another run. The first tile is at the origin.
    void write_tile_list(const TileSet& set, const Placement& placement) const;
    void write_seam_table(std::span<const std::string> names, const Placement& placement) const;
    void write_tables_and_picture(const TileMap& map, const Placement& placement) const;

private:
    std::vector<std::filesystem::path> paths_;
    bool overwrite_;
    bool volumes_;
};

/// Warns of tiles, and of groups of them, whose positions are only predicted. Returns how many such tiles
/// there are.
std::size_t warn_of_predictions(const TileSet& set, const Placement& placement);

}  // namespace fccd::mosaic
