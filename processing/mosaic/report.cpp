#include "processing/mosaic/report.h"

#include "processing/core/log.h"
#include "processing/core/text.h"
#include "processing/io/png_writer.h"
#include "processing/mosaic/mosaic_writer.h"
#include "processing/mosaic/tile_files.h"
#include "processing/mosaic/tile_list.h"

namespace fccd::mosaic {
namespace {

namespace fs = std::filesystem;

enum File : std::uint8_t { tile_list, tile_table, seam_table, seam_picture };

constexpr double worst_residual_px = 2;
constexpr Colour paper{255, 255, 255};
constexpr Colour measured_tile{225, 225, 225};
constexpr Colour predicted_tile{255, 200, 130};
constexpr Colour rejected_seam{215, 25, 28};

std::string cell(double value) {
    return std::isfinite(value) ? std::format("{:.3f}", value) : "";
}

/// Each tile as a box, and each seam as a bar between two, with the scale of the bars' colours below.
class SeamPicture {
public:
    explicit SeamPicture(const TileMap& map) {
        const Box extent = extent_of(map);
        const Vector size{static_cast<double>(map.tiles.front().columns),
                          static_cast<double>(map.tiles.front().rows)};
        const double scale = std::min(40 / std::max(size.x, size.y),
                                      1500.0 / static_cast<double>(std::max(extent.right, extent.bottom)));
        const auto scaled = [&](Index length) {
            return std::lround(static_cast<double>(length) * scale) + 2 * margin;
        };
        box_ = {0, 0, scaled(extent.right), scaled(extent.bottom) + 2 * margin};
        colours_.assign(box_.area(), paper);
        const auto centre = [&](std::size_t tile) {
            return (Vector{map.tiles[tile].x, map.tiles[tile].y} + size * 0.5) * scale +
                   Vector{margin, margin};
        };
        for (std::size_t i = 0; i < map.tiles.size(); ++i) {
            fill(centre(i), size * (0.4 * scale), map.tiles[i].measured ? measured_tile : predicted_tile);
        }
        for (const TileMap::Seam& seam : map.seams) {
            const Vector step = centre(seam.second) - centre(seam.first);
            const Vector half =
                step.axis() == 0 ? Vector{0.08 * size.x, 0.3 * size.y} : Vector{0.3 * size.x, 0.08 * size.y};
            fill(centre(seam.first) + step * 0.5, half * scale,
                 seam.rejection.empty()
                     ? colour_at(ColourMap::viridis, static_cast<float>(seam.residual_px / worst_residual_px))
                     : rejected_seam);
        }
        for (Index x = margin; x < box_.right - margin; ++x) {
            fill({static_cast<double>(x), static_cast<double>(box_.bottom) - 1.5 * margin}, {0, margin / 2.0},
                 colour_at(ColourMap::viridis,
                           static_cast<float>(x - margin) / static_cast<float>(box_.right - 2 * margin)));
        }
    }

    void write(const fs::path& path, bool overwrite) const {
        OutputFile output{path, overwrite};
        write_png(output, colours_, box_.right);
        output.publish();
    }

private:
    static constexpr Index margin = 6;

    void fill(Vector centre, Vector half, Colour colour) {
        const Box box = box_ & Box{std::lround(centre.x - half.x), std::lround(centre.y - half.y),
                                   std::lround(centre.x + half.x) + 1, std::lround(centre.y + half.y) + 1};
        for (Index y = box.top; y < box.bottom; ++y) {
            std::fill_n(colours_.begin() + y * box_.right + box.left, box.columns(), colour);
        }
    }

    Box box_;
    std::vector<Colour> colours_;
};

}  // namespace

Report::Report(const fs::path& mosaic, bool overwrite, bool volumes)
    : overwrite_{overwrite}, volumes_{volumes} {
    fs::path stem = mosaic.has_filename() ? mosaic : mosaic.parent_path();
    stem.replace_extension();
    if (lower_case(stem.extension().string()) == ".ome") {
        stem.replace_extension();
    }
    for (const char* ending :
         {".TileConfiguration.registered.txt", ".tiles.csv", ".seams.csv", ".seams.png"}) {
        paths_.emplace_back(stem.string() + ending);
    }
}

std::vector<fs::path> Report::paths() const {
    return volumes_ ? std::vector{paths_[tile_list], paths_[seam_table]} : paths_;
}

void Report::check_names() const {
    for (const fs::path& path : paths()) {
        OutputFile::check_name(path, overwrite_);
    }
}

void Report::write_tile_list(const TileSet& set, const Placement& placement) const {
    const fs::path folder = fs::absolute(paths_[tile_list]).parent_path();
    std::map<fs::path, fs::path> routes;
    std::vector<ListedTile> tiles;
    for (std::size_t i = 0; i < set.tiles.size(); ++i) {
        const Tile& tile = set.tiles[i];
        const auto [route, is_new] = routes.try_emplace(tile.file.parent_path());
        if (is_new) {
            route->second = fs::proximate(fs::absolute(tile.file).parent_path(), folder);
        }
        tiles.push_back({(route->second / tile.file.filename()).lexically_normal().string(), tile.series,
                         placement.positions[i] - placement.positions.front()});
    }
    write_text(paths_[tile_list], format_tile_list(tiles, volumes_), overwrite_);
}

void Report::write_seam_table(std::span<const std::string> names, const Placement& placement) const {
    std::string seams =
        std::format("first,second,dx,dy,{}score,residual_px,verdict\n", volumes_ ? "dz," : "");
    for (const Seam& seam : placement.seams) {
        const std::string_view used = seam.pinned ? "pinned" : "kept";
        const Vector& shift = seam.match.shift;
        seams += std::format("{},{},{},{},{}{},{},{}\n", csv_cell(names[seam.first]),
                             csv_cell(names[seam.second]), cell(shift.x), cell(shift.y),
                             volumes_ ? cell(shift.z) + ',' : "", cell(seam.match.score),
                             cell(seam.residual_px), csv_cell(seam.kept() ? used : seam.rejection));
    }
    write_text(paths_[seam_table], seams, overwrite_);
}

void Report::write_tables_and_picture(const TileMap& map, const Placement& placement) const {
    std::string tiles = "file,x,y,position,group\n";
    for (std::size_t i = 0; const TileMap::Tile& tile : map.tiles) {
        tiles += std::format("{},{},{},{},{}\n", csv_cell(tile.file), cell(tile.x), cell(tile.y),
                             tile.measured ? "measured" : "predicted", placement.groups[i++]);
    }
    write_text(paths_[tile_table], tiles, overwrite_);
    std::vector<std::string> names(map.tiles.size());
    std::ranges::transform(map.tiles, names.begin(), &TileMap::Tile::file);
    write_seam_table(names, placement);
    SeamPicture{map}.write(paths_[seam_picture], overwrite_);
}

std::size_t warn_of_predictions(const TileSet& set, const Placement& placement) {
    std::vector<std::string> predicted;
    for (std::size_t i = 0; i < set.tiles.size(); ++i) {
        if (placement.groups[i] == 0) {
            predicted.push_back(set.tiles[i].name);
        }
    }
    const std::size_t groups = std::ranges::max(placement.groups);
    if (!predicted.empty() && groups > 0) {
        log::warning("these tiles match no neighbour, so their positions are only predicted: {}",
                     some_of(predicted));
    }
    if (groups > 1) {
        log::warning("the measured tiles form {} groups, between which the shifts are only predicted",
                     groups);
    }
    return predicted.size();
}

}  // namespace fccd::mosaic
