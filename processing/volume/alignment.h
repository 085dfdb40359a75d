#pragma once

#include "processing/mosaic/placement.h"
#include "processing/volume/block_output.h"

namespace fccd::volume {

struct AlignedTile {
    std::string file;
    /// Of its first voxel in the fused volume, before rounding.
    mosaic::Vector position;
    /// If not, its place is only predicted.
    bool measured;
};

struct Alignment {
    std::vector<AlignedTile> tiles{};
    std::vector<mosaic::Seam> seams{};
    /// With no levels if no image was written.
    Written written{};
    std::vector<std::filesystem::path> files{};
};

/// Registers and fuses the stacks of a tile list, with the settings of `volume align`. For all ranks
/// together.
Alignment align_volumes(Team& team, const Settings& settings, const std::filesystem::path& list);

}  // namespace fccd::volume
