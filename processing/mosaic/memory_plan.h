#pragma once

#include "processing/mosaic/tile_set.h"

namespace fccd::mosaic {

/// Shares out one rank's memory. Whatever a step does not need goes to the cache of tiles.
class MemoryPlan {
public:
    /// Throws InputError, with the size that would do, unless every step can run.
    MemoryPlan(std::size_t limit_bytes, const TileSet& set, bool corrected);

    // How many planes the cache may hold in each step.
    [[nodiscard]] std::size_t planes_while_surveying() const;
    [[nodiscard]] std::size_t planes_while_matching() const;
    /// Throws as the constructor does.
    [[nodiscard]] std::size_t planes_while_blending(std::size_t output_bytes) const;
    /// What blending can spare for chunks on their way to the disk.
    [[nodiscard]] std::size_t output_share_bytes() const;

private:
    [[nodiscard]] std::size_t planes_beside(std::size_t bytes) const;

    std::size_t limit_bytes_;
    std::size_t pixels_;
    std::size_t plane_bytes_;
    /// The program, the descriptions of the tiles, and what reading one takes.
    std::size_t fixed_bytes_;
    std::size_t correction_bytes_;
};

}  // namespace fccd::mosaic
