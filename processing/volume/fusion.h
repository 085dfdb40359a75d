#pragma once

#include "processing/volume/block_output.h"
#include "processing/volume/tile_volumes.h"

namespace fccd::volume {

/// Of the volume that holds the tiles at those `places`, the least of which are 0. Throws InputError if it
/// would be nearly all empty.
[[nodiscard]] ImageLayout fused_layout(const TileVolumes& tiles, std::span<const Index3> places);

/// Blends them as "blend" says. For all ranks together.
Written fuse(Team& team, const Settings& settings, TileVolumes& tiles, std::span<const Index3> places,
             const PyramidPlan& output);

}  // namespace fccd::volume
