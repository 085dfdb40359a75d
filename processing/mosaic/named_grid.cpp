#include "processing/mosaic/named_grid.h"

#include <ranges>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/folder_watch.h"

namespace fccd::mosaic {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_tiles = 1'000'000;

ScanOrder scan_order(const Settings& settings) {
    const std::string& order = settings.text("order");
    const std::string& start = settings.text("start");
    ScanOrder scan{0,
                   0,
                   order.ends_with("columns"),
                   order.starts_with("snake"),
                   start.ends_with("right"),
                   start.starts_with("bottom")};
    if (const std::string& grid = settings.text("grid"); !grid.empty()) {
        const std::vector<std::string_view> sides = split(grid, "xX");
        scan.columns = sides.size() == 2 ? parse_number<std::uint32_t>(sides[0]).value_or(0) : 0;
        scan.rows = sides.size() == 2 ? parse_number<std::uint32_t>(sides[1]).value_or(0) : 0;
        if (scan.columns * scan.rows == 0 || scan.columns * scan.rows > most_tiles) {
            throw InputError{"--grid must be COLUMNSxROWS, as in 9x6, with at most {} tiles, not '{}'",
                             most_tiles, grid};
        }
    }
    return scan;
}

/// As Fiji has it.
double step_px(std::size_t side, double overlap_percent) {
    return std::floor(static_cast<double>(side) * (100 - overlap_percent) / 100);
}

/// The files of one tile, by the channel and the z in their names.
using Parts = std::map<std::pair<std::string, std::size_t>, fs::path>;
/// A tile's row and column as its name has them, or 0 and its running number.
using Key = std::pair<std::size_t, std::size_t>;

/// The files whose names fit a pattern.
struct Names {
    Names(const NamePattern& pattern, const Files& files) {
        for (const fs::path& file : files) {
            if (const auto fields = pattern.match(file.filename().string())) {
                const auto [number, column, row, z] = fields->numbers;
                const auto [other, is_new] =
                    tiles[{row, number + column}].try_emplace({fields->channel_name, z}, file);
                if (!is_new) {
                    throw InputError{"{} and {} name the same tile. Remove one", other->second.string(),
                                     file.string()};
                }
                if (!std::ranges::contains(channels, fields->channel_name)) {
                    channels.push_back(fields->channel_name);
                }
                depths.insert(z);
            }
        }
        std::ranges::sort(channels, natural_less);
    }

    /// The first file that a tile lacks. Empty if it has them all.
    [[nodiscard]] std::string lacking(const NamePattern& pattern, const Key& key, const Parts& parts) const {
        for (const auto& [channel, z] : std::views::cartesian_product(channels, depths)) {
            if (!parts.contains({channel, z})) {
                return pattern.name_of({{key.second, key.second, key.first, z}, channel});
            }
        }
        return {};
    }

    /// A tile's files as one image.
    [[nodiscard]] TiffSeries joined(const Parts& parts, TileFiles& files) const {
        const fs::path& first = parts.begin()->second;
        const ImageLayout& each = files.describe(first).front().layout;
        TiffSeries whole{each};
        Extent& shape = whole.layout.shape;
        shape.c *= channels.size();
        shape.z *= depths.size();
        if (!channels.front().empty()) {
            whole.layout.channel_names = each.shape.c == 1 ? channels : std::vector<std::string>{};
        }
        whole.planes.resize(shape.planes());
        const Extent own{each.shape.t, each.shape.c, each.shape.z, 1, 1};
        for (const auto& [place, file] : parts) {
            const TiffSeries& part = files.describe(file).front();
            if (part.layout.shape != each.shape || part.layout.type != each.type) {
                throw InputError{"tiles must be alike, but {} is {}, and {} is {}", file.string(),
                                 describe_layout(part.layout), first.string(), describe_layout(each)};
            }
            const std::size_t c = std::ranges::find(channels, place.first) - channels.begin();
            const std::size_t z = std::distance(depths.begin(), depths.find(place.second));
            for (std::size_t i = 0; i < part.planes.size(); ++i) {
                const Extent at = own.place_at(i);
                whole.planes[(at.t * shape.c + c * own.c + at.c) * shape.z + z * own.z + at.z] =
                    part.planes[i];
            }
        }
        return whole;
    }

    std::map<Key, Parts> tiles;
    std::vector<std::string> channels;
    std::set<std::size_t> depths;
};

}  // namespace

NamedGrid::NamedGrid(const Settings& settings)
    : pattern_{settings.text("pattern")},
      order_{scan_order(settings)},
      overlap_percent_{settings.real("overlap")},
      first_{settings.integer("first")} {
    if (pattern_.has(NamePattern::number) && order_.columns == 0) {
        throw InputError{"tiles with a running number need --grid COLUMNSxROWS"};
    }
}

bool NamedGrid::knows_the_end() const {
    return order_.columns > 0 && !pattern_.has(NamePattern::channel) && !pattern_.has(NamePattern::z);
}

std::size_t NamedGrid::first_number(std::size_t lowest, std::size_t highest, bool ended) const {
    const std::size_t count = order_.columns * order_.rows;
    if (first_ >= 0) {
        return first_;
    }
    if (lowest == 0 || highest - lowest + 1 >= count || !ended) {
        return lowest;
    }
    if (highest != count) {
        throw InputError{
            "the tiles are numbered from {} to {}, which is too few for --grid {}x{}: {} or {} is missing. "
            "To go on "
            "without, give the number of the scan's first tile with --first",
            lowest,
            highest,
            order_.columns,
            order_.rows,
            pattern_.name_of({{lowest - 1}}),
            pattern_.name_of({{highest + 1}})};
    }
    return 1;
}

void NamedGrid::find(const Files& present, bool ended, TileFiles& files, FoundTiles& found) const {
    Names names{pattern_, present};
    if (names.tiles.empty()) {
        return;
    }
    const auto [left, right] = std::ranges::minmax(names.tiles | std::views::keys | std::views::values);
    const std::size_t top = names.tiles.begin()->first.first;
    const std::size_t columns = order_.columns > 0 ? order_.columns : right - left + 1;
    const std::size_t rows = order_.rows > 0 ? order_.rows : names.tiles.rbegin()->first.first - top + 1;
    if (rows > most_tiles / columns) {
        throw InputError{"the names span {}x{} tiles, and the limit is {}. Check --pattern", columns, rows,
                         most_tiles};
    }
    const bool numbered = pattern_.has(NamePattern::number);
    const std::size_t first = numbered ? first_number(left, right, ended) : left;
    for (std::size_t i = 0; i < columns * rows; ++i) {
        const auto [column, row] = numbered ? order_.cell_of(i) : std::pair{i % columns, i / columns};
        const Key key = numbered ? Key{0, first + i} : Key{top + row, first + column};
        const Parts parts = std::move(names.tiles[key]);
        names.tiles.erase(key);
        if (const std::string lacking = names.lacking(pattern_, key, parts); !lacking.empty()) {
            if (ended && !parts.empty()) {
                throw InputError{"{} is missing. Restore it, or remove the other files of its tile", lacking};
            }
            found.set.missing.push_back(lacking);
            continue;
        }
        const TiffSeries image = names.joined(parts, files);
        const fs::path& file = image.planes.front().file;
        const auto place = [&](std::size_t cell, std::size_t cells, bool mirrored, std::size_t side) {
            return static_cast<double>(mirrored ? cells - 1 - cell : cell) * step_px(side, overlap_percent_);
        };
        found.add(file.filename().string(), file, std::nullopt, image,
                  {place(column, columns, order_.from_right, image.layout.shape.x),
                   place(row, rows, order_.from_bottom, image.layout.shape.y)});
    }
    if (!names.tiles.empty()) {
        throw InputError{"{} lies outside the grid of {}x{} tiles. Check --grid and --first",
                         names.tiles.begin()->second.begin()->second.string(), columns, rows};
    }
}

}  // namespace fccd::mosaic
