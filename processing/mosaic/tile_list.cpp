#include "processing/mosaic/tile_list.h"

#include <ranges>
#include <set>

#include "processing/core/text.h"
#include "processing/io/store/layout.h"

namespace fccd::mosaic {
namespace {

/// Trimmed and unquoted, with the empty ones, except at the end.
std::vector<std::string_view> fields_of(std::string_view line, char separator) {
    std::vector<std::string_view> fields;
    for (const auto piece : std::views::split(line, separator)) {
        const std::string_view field = trim(std::string_view{piece});
        const bool quoted = field.size() > 1 && field.starts_with('"') && field.ends_with('"');
        fields.push_back(quoted ? field.substr(1, field.size() - 2) : field);
    }
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
    return fields;
}

bool is_within_an_image(std::span<const double> numbers) {
    return std::ranges::all_of(numbers,
                               [](double number) { return std::abs(number) < 64.0 * most_image_side; });
}

class ListParser {
public:
    ListParser(const TextFile& file, bool volumes) : file_{file}, volumes_{volumes} {}

    void take(std::string_view line) {
        if (line.contains(';')) {
            take_tile(line);
            return;
        }
        const std::string text = lower_case(line);
        const std::vector<std::string_view> words = split(text, "= \t");
        if (words.size() == 2 && words[0] == "dim" && (words[1] == "2" || words[1] == "3")) {
            dimensions_ = words[1] == "2" ? 2 : 3;
        } else if (words.size() == 2 && words[0] == "multiseries") {
            multiseries_ = words[1] == "true";
        } else {
            throw file_.error_at(
                line, std::format("expected 'dim = {}', or a tile as in 'tile_01.tif; ; (460.5, 0.0{})'",
                                  volumes_ ? 3 : 2, volumes_ ? ", 0.0" : ""));
        }
    }

    std::vector<ListedTile> tiles;

private:
    void take_tile(std::string_view line) {
        if (dimensions_ == 0) {
            throw file_.error_at(
                line, std::format("the line 'dim = {}' must come before the tiles", volumes_ ? 3 : 2));
        }
        const std::vector<std::string_view> fields = fields_of(line, ';');
        const std::vector<double> place =
            fields.size() == 3 ? parse_numbers(fields[2], "(), \t") : std::vector<double>{};
        if (place.size() != dimensions_ || fields[0].empty() || !is_within_an_image(place)) {
            throw file_.error_at(line,
                                 std::format("expected 'FILE; ; ({})', in pixels and with decimal points",
                                             dimensions_ == 2 ? "X, Y" : "X, Y, Z"));
        }
        if (dimensions_ == 3 && !volumes_ && z_.value_or(place[2]) != place[2]) {
            throw file_.error_at(line,
                                 "this tile is at another z than the first. A mosaic's tiles share their z "
                                 "planes, so use fccd volume align");
        }
        z_ = place.back();
        const auto series = multiseries_ ? parse_number<std::size_t>(fields[1]) : std::nullopt;
        if (multiseries_ && !series) {
            throw file_.error_at(line,
                                 "after 'multiseries = true', the second field is the number of the series");
        }
        if (!seen_.emplace(fields[0], series).second) {
            throw file_.error_at(line, std::format("{} is listed twice", fields[0]));
        }
        tiles.push_back({std::string{fields[0]},
                         series,
                         {place[0], place[1], volumes_ && dimensions_ == 3 ? place[2] : 0}});
    }

    const TextFile& file_;
    bool volumes_;
    std::size_t dimensions_ = 0;
    bool multiseries_ = false;
    std::optional<double> z_;
    std::set<std::pair<std::string_view, std::optional<std::size_t>>> seen_;
};

}  // namespace

std::vector<ListedTile> parse_tile_list(const TextFile& file, bool volumes) {
    ListParser parser{file, volumes};
    for (const std::string_view line : file.lines()) {
        if (line.size() > 3 && !line.starts_with('#')) {
            parser.take(line);
        }
    }
    if (parser.tiles.empty()) {
        throw InputError{"{} lists no tiles", file.name()};
    }
    return std::move(parser.tiles);
}

std::string format_tile_list(std::span<const ListedTile> tiles, bool volumes) {
    const bool multiseries =
        std::ranges::any_of(tiles, [](const ListedTile& tile) { return tile.series.has_value(); });
    std::string text =
        std::format("dim = {}\n{}\n", volumes ? 3 : 2, multiseries ? "multiseries = true\n" : "");
    for (const auto& [file, series, position] : tiles) {
        text += std::format("{}{}; {}; ({:.3f}, {:.3f}{})\n", file.starts_with('#') ? "./" : "", file,
                            multiseries ? std::to_string(series.value_or(0)) : "", position.x, position.y,
                            volumes ? std::format(", {:.3f}", position.z) : "");
    }
    return text;
}

std::vector<Pin> parse_pins(const TextFile& file, std::span<const std::string> names) {
    std::vector<Pin> pins;
    for (const std::string_view line : file.lines()) {
        const std::size_t separator = line.find_first_of(";\t");
        const std::vector<std::string_view> fields =
            fields_of(line, separator < line.size() ? line[separator] : ',');
        const auto tile_in = [&](std::size_t field) {
            return static_cast<std::size_t>(std::ranges::find(names, fields[field]) - names.begin());
        };
        const bool is_heading =
            pins.empty() &&
            std::ranges::none_of(names, [&](const std::string& name) { return line.contains(name); }) &&
            (fields.size() < 3 || parse_numbers(fields[2]).empty());
        if (line.starts_with('#') || is_heading) {
            continue;
        }
        const std::vector<double> shift = fields.size() == 4
                                              ? parse_numbers(std::format("{} {}", fields[2], fields[3]), " ")
                                              : std::vector<double>{};
        if (shift.size() != 2 || !is_within_an_image(shift)) {
            throw file.error_at(line, "expected 'FIRST, SECOND, DX, DY', in pixels and with decimal points");
        }
        for (const std::size_t field : {0, 1}) {
            if (tile_in(field) == names.size()) {
                throw file.error_at(line, std::format("there is no tile '{}'. The first is called '{}'",
                                                      fields[field], names.front()));
            }
        }
        const TilePair tiles{tile_in(0), tile_in(1)};
        if (tiles.first == tiles.second || std::ranges::contains(pins, tiles, &Pin::tiles) ||
            std::ranges::contains(pins, TilePair{tiles.second, tiles.first}, &Pin::tiles)) {
            throw file.error_at(line, "a pin joins two different tiles, and each pair only once");
        }
        pins.push_back({tiles, {shift[0], shift[1]}});
    }
    if (pins.empty()) {
        throw InputError{"{} has no line of the form 'FIRST, SECOND, DX, DY'", file.name()};
    }
    return pins;
}

}  // namespace fccd::mosaic
