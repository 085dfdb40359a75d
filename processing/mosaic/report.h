#pragma once

#include "processing/mosaic/placement.h"
#include "processing/mosaic/tile_map.h"
#include "processing/mosaic/tile_set.h"

namespace fccd::mosaic {

/// The files that go beside a mosaic, and are named after it.
class Report {
public:
    Report(const std::filesystem::path& mosaic, bool overwrite);

    /// The tile list, the tables of tiles and of seams, and the picture.
    [[nodiscard]] const std::vector<std::filesystem::path>& paths() const { return paths_; }
    /// Throws InputError if a name is taken and may not be replaced.
    void check_names() const;

    /// For Fiji, or for another run. The first tile is at the origin.
    void write_tile_list(const TileSet& set, const Placement& placement) const;
    void write_tables_and_picture(const TileMap& map, const Placement& placement) const;

private:
    std::vector<std::filesystem::path> paths_;
    bool overwrite_;
};

}  // namespace fccd::mosaic
