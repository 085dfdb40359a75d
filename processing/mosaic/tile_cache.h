#pragma once

#include <list>
#include <map>

#include "processing/core/buffer.h"
#include "processing/io/tiff_reader.h"
#include "processing/mosaic/pixels.h"
#include "processing/mosaic/tile_set.h"

namespace fccd::mosaic {

/// Keeps the planes of tiles that were used last, as they are stored. Not thread-safe.
class TileCache {
public:
    static constexpr std::size_t least_planes = 3;
    /// In place of a z: each pixel's maximum over z.
    static constexpr std::size_t projection = -1;

    /// Of one tile.
    explicit TileCache(ImageLayout layout);

    /// For the start of a step. If it holds more than that, it starts again. Memory that the last step freed
    /// goes back to the system.
    void set_capacity(std::size_t planes);
    /// `plane` has its t, c and z. A view lasts while one other is asked for. Throws InputError for a file
    /// that is damaged.
    [[nodiscard]] TileView view(const Tile& tile, Extent plane);

private:
    using Key = std::pair<std::size_t, Extent>;
    struct Slot {
        std::optional<Key> key;
        std::span<std::byte> samples;
    };

    [[nodiscard]] std::list<Slot>::iterator free_slot();
    void read(const TiffSeries::Plane& plane, std::span<std::byte> samples);

    ImageLayout layout_;
    std::size_t plane_bytes_;
    std::size_t capacity_ = least_planes;
    /// Small planes share a block, which can then have huge pages.
    std::vector<Buffer> blocks_;
    std::span<std::byte> unused_;
    /// The most recently used first.
    std::list<Slot> slots_;
    std::map<Key, std::list<Slot>::iterator> held_;
    /// The file that was read last stays open.
    std::filesystem::path open_file_;
    std::optional<TiffReader> reader_;
    std::vector<std::byte> colours_;
    std::vector<std::byte> other_plane_;
};

}  // namespace fccd::mosaic
