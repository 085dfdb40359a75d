#pragma once

#include "processing/io/store/image_store.h"
#include "processing/mosaic/tile_set.h"

namespace fccd::volume {

[[nodiscard]] inline Index3 rounded(mosaic::Vector place) {
    return {std::lrint(place.z), std::lrint(place.y), std::lrint(place.x)};
}

/// Its extent along y and x.
[[nodiscard]] inline mosaic::Box flat(const Box3& box) {
    return {box.low[2], box.low[1], box.high[2], box.high[1]};
}

/// The stacks of a tile list, which may differ in size. Those that were read last stay open. Not thread-safe.
class TileVolumes {
public:
    /// Throws InputError unless all are there, and alike in type, channels and times.
    TileVolumes(const std::filesystem::path& list, std::string dataset);

    /// Its layout is that of the first tile.
    [[nodiscard]] const mosaic::TileSet& set() const { return set_; }
    /// From 0.
    [[nodiscard]] const Box3& box(std::size_t tile) const { return boxes_[tile]; }
    /// The largest that must be decoded at once. Empty if all tiles read any box as cheaply.
    [[nodiscard]] const std::optional<Index3>& chunk() const { return chunk_; }

    /// For all tiles together.
    void set_cache_bytes(std::size_t bytes) { cache_bytes_ = bytes; }
    [[nodiscard]] ImageStore& store(std::size_t tile);

private:
    std::string dataset_;
    mosaic::TileSet set_;
    std::vector<Box3> boxes_;
    std::optional<Index3> chunk_;
    std::size_t cache_bytes_ = 0;
    /// The most recently used first.
    std::list<std::pair<std::size_t, std::unique_ptr<ImageStore>>> open_;
};

}  // namespace fccd::volume
