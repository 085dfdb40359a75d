#include "processing/mosaic/tile_finder.h"

#include "processing/core/text.h"
#include "processing/io/folder_watch.h"

namespace fccd::mosaic {
namespace {

namespace fs = std::filesystem;

bool has_tiff_ending(const fs::path& path) {
    return std::ranges::contains(std::array{".tif", ".tiff", ".btf", ".tf8"},
                                 lower_case(path.extension().string()));
}

}  // namespace

TileFinder::TileFinder(const Settings& settings, const fs::path& input)
    : settings_{settings}, input_{input}, folder_{input} {
    if (!fs::exists(input)) {
        throw InputError{"{} does not exist. Give a tile list, an OME-TIFF, or a folder of tiles",
                         input.string()};
    }
    if (!fs::is_directory(input)) {
        folder_ = input.has_parent_path() ? input.parent_path() : ".";
    }
    if (!settings.text("pattern").empty()) {
        if (!fs::is_directory(input)) {
            throw InputError{"--pattern is for a folder, and {} is a file", input.string()};
        }
        grid_.emplace(settings);
        return;
    }
    for (const char* name : {"grid", "overlap", "order", "start", "first"}) {
        if (settings.given(name)) {
            throw InputError{
                "--{} only applies to tiles that are found by name. Add --pattern, as in 'tile_{{iii}}.tif'",
                name};
        }
    }
    const fs::path list = fs::is_directory(input) ? input / "TileConfiguration.txt" : input;
    if (fs::exists(list) && !has_tiff_ending(list)) {
        list_path_ = list;
        listed_ = parse_tile_list(TextFile{list});
    }
    if (settings.flag("watch") &&
        std::ranges::any_of(listed_, [](const ListedTile& tile) { return tile.file.contains('/'); })) {
        throw InputError{"--watch follows only the folder of {}, which lists tiles elsewhere", list.string()};
    }
}

std::vector<std::string> TileFinder::file_patterns() const {
    // Other files, such as a log that grows, must not keep a watch waiting.
    std::set<std::string> patterns{"*.tif", "*.tiff", "*.btf", "*.tf8"};
    for (const ListedTile& tile : listed_) {
        patterns.insert("*" + fs::path{tile.file}.extension().string());
    }
    if (const std::string& pattern = settings_.text("pattern"); grid_ && !has_tiff_ending(pattern)) {
        patterns.insert("*");
    }
    return {patterns.begin(), patterns.end()};
}

bool TileFinder::knows_the_end() const {
    return grid_ ? grid_->knows_the_end() : !listed_.empty();
}

TileSet TileFinder::find() {
    Files files{input_};
    if (listed_.empty() && fs::is_directory(input_)) {
        const std::vector<fs::path> all = list_files(folder_, file_patterns());
        files = {all.begin(), all.end()};
    }
    TileSet set = gather(files, true);
    if (!listed_.empty() && !set.missing.empty() && (set.tiles.empty() || !settings_.flag("allow_missing"))) {
        throw InputError{"{} lists tiles that are not there: {}.{}", list_path_.string(),
                         some_of(set.missing),
                         set.tiles.empty() ? " Names are relative to the list"
                                           : " Add --allow-missing to go on without them"};
    }
    if (set.tiles.empty()) {
        throw InputError{"{} has no tiles{}", input_.string(),
                         grid_ ? " whose names fit " + settings_.text("pattern") : ""};
    }
    return set;
}

TileSet TileFinder::gather(const Files& files, bool ended) {
    FoundTiles found;
    if (grid_) {
        grid_->find(files, ended, files_, found);
    } else if (!listed_.empty()) {
        from_list(files, ended, found);
    } else {
        from_stage(files, found);
    }
    if (!found.set.tiles.empty()) {
        files_.check(found);
    }
    const Vector signs{settings_.flag("flip_x") ? -1.0 : 1.0, settings_.flag("flip_y") ? -1.0 : 1.0};
    for (Tile& tile : found.set.tiles) {
        const Vector flipped{tile.nominal.x * signs.x, tile.nominal.y * signs.y};
        tile.nominal = settings_.flag("swap_axes") ? Vector{flipped.y, flipped.x} : flipped;
    }
    return std::move(found.set);
}

void TileFinder::from_list(const Files& files, bool ended, FoundTiles& found) {
    for (const auto& [name, series, position] : listed_) {
        const fs::path file = folder_ / name;
        if (ended ? !fs::exists(file) : !files.contains(file)) {
            found.set.missing.push_back(name);
            continue;
        }
        const std::vector<TiffSeries>& images = files_.describe(file);
        const std::size_t index = series.value_or(own_series(images, file));
        if (index >= images.size()) {
            throw InputError{"{} asks for series {} of {}, whose last is {}", list_path_.string(), index,
                             name, images.size() - 1};
        }
        found.add(name, file, series, images[index], position);
    }
}

void TileFinder::from_stage(const Files& files, FoundTiles& found) {
    std::vector<fs::path> in_order{files.begin(), files.end()};
    std::ranges::sort(in_order, natural_less);
    Files taken;
    bool has_unit = true;
    for (const fs::path& file : in_order) {
        if (taken.contains(file.filename())) {
            continue;
        }
        const std::vector<TiffSeries>& images = files_.describe(file);
        const auto is_this = [&](const char* setting) {
            std::error_code absent;
            return fs::equivalent(file, settings_.text(setting), absent);
        };
        if (is_this("dark") || is_this("flat") || (is_this("out") && !images.front().position)) {
            continue;
        }
        for (std::size_t i = 0; i < images.size(); ++i) {
            const TiffSeries& image = images[i];
            const auto [z_um, y_um, x_um] = image.layout.voxel_um;
            if (!image.position || x_um == 0 || y_um == 0) {
                throw InputError{
                    "{} has no OME stage position and pixel size. Give a TileConfiguration.txt, or say how "
                    "the "
                    "tiles are named with --pattern",
                    file.string()};
            }
            has_unit = has_unit && image.position->has_unit;
            found.add(file.filename().string(), file, images.size() > 1 ? std::optional{i} : std::nullopt,
                      image, {image.position->x_um / x_um, image.position->y_um / y_um});
            for (const TiffSeries::Plane& plane : image.planes) {
                taken.insert(plane.file.filename());
            }
        }
    }
    if (!has_unit) {
        found.set.warnings.emplace_back("the stage positions have no unit, so they are taken as micrometres");
    }
}

}  // namespace fccd::mosaic
