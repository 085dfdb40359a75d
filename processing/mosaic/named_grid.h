#pragma once

#include "processing/core/settings.h"
#include "processing/mosaic/name_pattern.h"
#include "processing/mosaic/tile_files.h"

namespace fccd::mosaic {

/// Tiles whose places on a grid follow from their files' names. Throws InputError for what does not fit.
class NamedGrid {
public:
    /// From "pattern", "grid", "overlap", "order", "start" and "first".
    explicit NamedGrid(const Settings& settings);

    /// Whether it is known how many files the whole scan has.
    [[nodiscard]] bool knows_the_end() const;
    /// Until the scan has `ended`, a tile may lack some of its files, and is then left out.
    void find(const Files& present, bool ended, TileFiles& files, FoundTiles& found) const;

private:
    [[nodiscard]] std::size_t first_number(std::size_t lowest, std::size_t highest, bool ended) const;

    NamePattern pattern_;
    ScanOrder order_;
    double overlap_percent_;
    std::int64_t first_;
};

}  // namespace fccd::mosaic
