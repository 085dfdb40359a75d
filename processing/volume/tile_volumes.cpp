#include "processing/volume/tile_volumes.h"

#include "processing/mosaic/tile_files.h"
#include "processing/mosaic/tile_list.h"

namespace fccd::volume {
namespace {

constexpr std::size_t most_open = 32;
/// As many as meet at an edge.
constexpr std::size_t most_cached = 4;

std::unique_ptr<ChunkSource> open_tile(const mosaic::Tile& tile, const std::string& dataset) {
    if (!tile.series) {
        return open_volume(tile.file, dataset);
    }
    std::vector<TiffSeries> images = describe_tiff(tile.file);
    if (*tile.series >= images.size()) {
        throw InputError{"there is no {}, as the last series of that file is {}", tile.name,
                         images.size() - 1};
    }
    return open_tiff(std::move(images[*tile.series]));
}

}  // namespace

TileVolumes::TileVolumes(const std::filesystem::path& list, std::string dataset)
    : dataset_{std::move(dataset)} {
    for (const auto& [file, series, position] : mosaic::parse_tile_list(TextFile{list}, /*volumes=*/true)) {
        set_.tiles.push_back({series ? std::format("{}#{}", file, *series) : file,
                              {},
                              list.parent_path() / file,
                              series,
                              position});
        const ImageStore& tile = store(boxes_.size());
        const ImageLayout& layout = tile.layout();
        if (boxes_.empty()) {
            set_.layout = layout;
        }
        if (layout.type != set_.layout.type || layout.shape.c != set_.layout.shape.c ||
            layout.shape.t != set_.layout.shape.t) {
            throw InputError{"tiles must be alike but for their size. {} is {}, and {} is {}",
                             set_.tiles.front().name, mosaic::describe_layout(set_.layout), file,
                             mosaic::describe_layout(layout)};
        }
        boxes_.push_back(tile.levels().front().box());
        if (const Index3 own = tile.levels().front().chunk.zyx();
            !tile.reads_any_box() && Box3{{}, own}.voxels() > Box3{{}, chunk_.value_or(Index3{})}.voxels()) {
            chunk_ = own;
        }
    }
}

ImageStore& TileVolumes::store(std::size_t tile) {
    if (const auto found = std::ranges::find(open_, tile, [](const auto& entry) { return entry.first; });
        found != open_.end()) {
        open_.splice(open_.begin(), open_, found);
    } else {
        open_.emplace_front(tile, std::make_unique<ImageStore>(open_tile(set_.tiles[tile], dataset_), 0));
        // A store that decodes chunks holds on to its last.
        open_.resize(std::min(open_.size(), chunk_ ? most_cached : most_open));
    }
    open_.front().second->set_cache_bytes(cache_bytes_ / most_cached);
    return *open_.front().second;
}

}  // namespace fccd::volume
