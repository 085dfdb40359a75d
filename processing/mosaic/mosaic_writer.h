#pragma once

#include "processing/io/store/pyramid_plan.h"
#include "processing/mosaic/stitcher.h"
#include "processing/mosaic/tile_map.h"

namespace fccd::mosaic {

/// The tiles and seams in the mosaic's pixels. Positions are rounded unless they are to be `exact`.
[[nodiscard]] TileMap map_of(const TileSet& set, const Placement& placement, bool exact);
/// The pixels that they cover, from (0, 0). Throws InputError if that is more than an image may have.
[[nodiscard]] Box extent_of(const TileMap& map);

/// Blends every plane of the tiles, and writes the pyramid whole or not at all. For all ranks together. On
/// the leader, returns the bytes that were stored.
std::uint64_t write_mosaic(const Settings& settings, Team& team, Stitcher& stitcher, const TileMap& map);

}  // namespace fccd::mosaic
