#include "processing/mosaic/mosaic_writer.h"

#include "processing/io/store/pyramid_writer.h"
#include "processing/mosaic/blend.h"

namespace fccd::mosaic {
namespace {

Box footprint_of(const TileMap::Tile& tile) {
    return footprint({0, 0, static_cast<Index>(tile.columns), static_cast<Index>(tile.rows)},
                     {tile.x, tile.y});
}

/// Cuts a plane's chunks into square blocks, which are the items of work. They go row by row down one upright
/// band after another, so that a tile is still in the cache when the next row needs it.
class Blocks {
public:
    struct Block {
        /// In chunks.
        Box chunks;
        /// Those that touch it, in order.
        std::vector<std::size_t> tiles{};
    };

    Blocks(const Level& level, const TileMap& map, Index side, std::size_t cached_planes) {
        const Box grid{0, 0, static_cast<Index>(level.grid().x), static_cast<Index>(level.grid().y)};
        const auto pixels = static_cast<Index>(level.chunk.x) * side;
        const Box tile = footprint_of(map.tiles.front());
        const Index tile_rows = pixels / std::max<Index>(tile.rows(), 1) + 2;
        const Index tile_columns =
            static_cast<Index>(std::min<std::size_t>(cached_planes, 1U << 20U)) / tile_rows - 2;
        const Index band = std::max<Index>(tile_columns * tile.columns() * 4 / 5 / pixels, 1);
        std::map<std::pair<Index, Index>, std::size_t> places;
        for (Index left = 0; left * side < grid.right; left += band) {
            for (Index y = 0; y * side < grid.bottom; ++y) {
                for (Index x = left; x < left + band && x * side < grid.right; ++x) {
                    places[{x, y}] = all.size();
                    all.push_back({Box{0, 0, side, side}.moved(x * side, y * side) & grid});
                }
            }
        }
        for (std::size_t i = 0; i < map.tiles.size(); ++i) {
            const Box box = footprint_of(map.tiles[i]);
            for (Index y = box.top / pixels; y * pixels < box.bottom; ++y) {
                for (Index x = box.left / pixels; x * pixels < box.right; ++x) {
                    all[places.at({x, y})].tiles.push_back(i);
                }
            }
        }
    }

    std::vector<Block> all;
};

}  // namespace

TileMap map_of(const TileSet& set, const Placement& placement, bool exact) {
    Vector least{INFINITY, INFINITY};
    for (const Vector& position : placement.positions) {
        least = {std::min(least.x, position.x), std::min(least.y, position.y)};
    }
    // A thousandth of a pixel is nothing, and must not cost a tile its edge or its exact values.
    const auto settled = [&](double place) {
        return exact ? std::rint(place * 1024) / 1024 : std::rint(place);
    };
    TileMap map;
    for (std::size_t i = 0; i < set.tiles.size(); ++i) {
        const Vector position = placement.positions[i] - least;
        map.tiles.push_back({set.tiles[i].name, settled(position.x), settled(position.y), set.layout.shape.x,
                             set.layout.shape.y, placement.groups[i] > 0});
    }
    for (const Seam& seam : placement.seams) {
        map.seams.push_back(
            {seam.first, seam.second, seam.match.score, seam.residual_px, std::string{seam.rejection}});
    }
    return map;
}

Box extent_of(const TileMap& map) {
    Box extent;
    for (const TileMap::Tile& tile : map.tiles) {
        if (!(std::max(tile.x, tile.y) < most_image_side)) {
            throw InputError{
                "{} lies at ({:.0f}, {:.0f}) pixels, and an image's side is at most {}. Check the unit of "
                "the positions",
                tile.file, tile.x, tile.y, most_image_side};
        }
        extent.right = std::max(extent.right, footprint_of(tile).right);
        extent.bottom = std::max(extent.bottom, footprint_of(tile).bottom);
    }
    return extent;
}

std::uint64_t write_mosaic(const Settings& settings, Team& team, Stitcher& stitcher, const TileMap& map) {
    const Box extent = extent_of(map);
    constexpr Index most_emptiness = 10'000;
    if (extent.area() / most_emptiness > stitcher.set().box().area() * std::ssize(map.tiles)) {
        throw InputError{
            "{} tiles would be lost in a mosaic of {}x{} pixels. Check the unit of the positions",
            map.tiles.size(), extent.right, extent.bottom};
    }
    const bool projected = settings.flag("project");
    ImageLayout layout = stitcher.set().layout;
    layout.shape = {layout.shape.t, layout.shape.c, projected ? 1 : layout.shape.z,
                    static_cast<std::size_t>(extent.bottom), static_cast<std::size_t>(extent.right)};
    layout.notes = map.text();
    const PyramidPlan plan{layout, OutputOptions::from(settings)};
    const Level& level = plan.levels.front();

    // A larger block reads fewer tiles twice, but its result takes more memory on its way.
    const MemoryPlan memory = stitcher.memory();
    const std::size_t chunk_bytes = level.chunk.samples() * sample_bytes(layout.type);
    const auto in_flight_bytes = [&](std::size_t side) {
        return team.results_in_flight() * Buffer::capacity_for(side * side * chunk_bytes * 3 / 2);
    };
    std::size_t side = std::max<std::size_t>(
        std::max(stitcher.set().layout.shape.x, stitcher.set().layout.shape.y) / level.chunk.x, 1);
    while (side > 1 && in_flight_bytes(side) > memory.output_share_bytes()) {
        --side;
    }
    // In bands, the writer waits with a column of the smaller levels' chunks, and not only with a row.
    const std::size_t output_bytes = in_flight_bytes(side) + plan.writer_bytes() +
                                     level.grid().y * chunk_bytes + 4 * level.chunk.samples() * sizeof(float);
    const std::size_t cached_planes = memory.planes_while_blending(output_bytes);
    stitcher.cache().set_capacity(cached_planes);

    const Blocks blocks{level, map, static_cast<Index>(side), cached_planes};

    std::optional<PyramidWriter> writer;
    team.together([&] {
        if (team.leads()) {
            writer.emplace(plan);
        }
    });
    Canvas canvas{blend_named(settings.text("blend"))};
    const auto blend = [&](std::size_t item, Buffer& result) {
        const auto& [chunks, tiles] = blocks.all[item % blocks.all.size()];
        Extent place =
            Extent{layout.shape.t, layout.shape.c, layout.shape.z, 1, 1}.place_at(item / blocks.all.size());
        const Extent plane{place.t, place.c, projected ? TileCache::projection : place.z};
        result.resize(side * side * chunk_bytes * 3 / 2);  // at once, as growing would copy
        result.clear();
        for (Index i = 0; i < chunks.area(); ++i) {
            place.x = chunks.left + i % chunks.columns();
            place.y = chunks.top + i / chunks.columns();
            const auto pixels = static_cast<Index>(level.chunk.x);
            const Box box = Box{0, 0, pixels, pixels}.moved(static_cast<Index>(place.x) * pixels,
                                                            static_cast<Index>(place.y) * pixels) &
                            extent;
            canvas.start(box);
            for (const std::size_t tile : tiles) {
                if ((footprint_of(map.tiles[tile]) & box).area() > 0) {
                    canvas.add(stitcher.view(tile, plane), {map.tiles[tile].x, map.tiles[tile].y});
                }
            }
            Image image{static_cast<std::size_t>(box.columns()), static_cast<std::size_t>(box.rows()),
                        std::move(canvas.values())};
            plan.encode({0, place}, image, result);
            canvas.values() = std::move(image.values);
        }
    };
    team.deal("blending", layout.shape.planes() * blocks.all.size(), blend,
              [&](std::span<const std::byte> result) { writer.value().consume(result); });
    team.together([&] {
        if (writer) {
            writer->finish();
        }
    });
    return writer ? writer->stored_bytes() : 0;
}

}  // namespace fccd::mosaic
