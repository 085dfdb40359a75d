#include "processing/laue/scan_layout.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "processing/core/text.h"
#include "processing/io/text_file.h"

namespace fccd::laue {
namespace {

constexpr double most_cells = 16e6;

double median(std::vector<double> values, double otherwise) {
    std::ranges::sort(values);
    return values.empty() ? otherwise : values[(values.size() - 1) / 2];
}

struct Axis {
    double first = 0;
    double step = 1;
    double count = 1;
};

/// Coordinates with gaps of less than `blur` between them are one line of the grid.
Axis fit_axis(std::span<const Position> positions, std::size_t axis, double blur) {
    std::vector<double> values(positions.size());
    std::ranges::transform(positions, values.begin(), [&](const Position& each) { return each.at(axis); });
    std::ranges::sort(values);
    std::vector<double> lines;
    std::vector<double> gaps;
    for (std::size_t start = 0, end = 1; start < values.size(); ++end) {
        if (end == values.size() || values[end] - values[end - 1] > blur) {
            lines.push_back(values[(start + end) / 2]);
            start = end;
        }
    }
    for (std::size_t i = 1; i < lines.size(); ++i) {
        gaps.push_back(lines[i] - lines[i - 1]);
    }
    const double typical = median(gaps, 1);
    double steps = 0;
    for (const double gap : gaps) {
        steps += std::round(gap / typical);
    }
    return {lines.front(), steps > 0 ? (lines.back() - lines.front()) / steps : 1, steps + 1};
}

std::size_t cells_filled(const Grid& grid, std::span<const Position> positions) {
    std::vector<bool> filled(grid.cells());
    for (const auto& [x, y] : positions) {
        if (const auto cell = grid.cell_at(x, y)) {
            filled[*cell] = true;
        }
    }
    return static_cast<std::size_t>(std::ranges::count(filled, true));
}

/// As many square cells as there are positions, over the box that holds them.
Grid grid_for_scattered(std::span<const Position> positions) {
    const auto [left, right] =
        std::ranges::minmax(positions, {}, [](const Position& each) { return each[0]; });
    const auto [top, bottom] =
        std::ranges::minmax(positions, {}, [](const Position& each) { return each[1]; });
    const double width = right[0] - left[0];
    const double height = bottom[1] - top[1];
    const double step = std::max({width, height, 1e-9}) / std::ceil(std::sqrt(positions.size()));
    return {left[0],
            top[1],
            step,
            step,
            static_cast<std::size_t>(std::lround(width / step)) + 1,
            static_cast<std::size_t>(std::lround(height / step)) + 1};
}

/// Those of the image number, if there is one, and of x and y: by name, or else by place. Empty if unclear.
std::vector<std::size_t> choose_columns(std::span<const std::string_view> heading, std::size_t width) {
    std::vector<std::size_t> columns;
    const auto find = [&](std::initializer_list<std::string_view> names) {
        const auto found = std::ranges::find_if(heading, [&](std::string_view title) {
            return std::ranges::contains(names, lower_case(title.substr(0, title.find_first_of("_([/"))));
        });
        if (found != heading.end()) {
            columns.push_back(static_cast<std::size_t>(found - heading.begin()));
        }
        return found != heading.end();
    };
    const bool numbered = find({"image", "img", "number", "index", "frame"});
    if (find({"x", "xech"}) && find({"y", "yech"}) && heading.size() == width) {
        return columns;
    }
    if (width == 3) {
        return {0, 1, 2};
    }
    return width == 2 && !numbered ? std::vector<std::size_t>{0, 1} : std::vector<std::size_t>{};
}

/// Empty unless each of these columns holds one number.
std::vector<double> numbers_in(std::span<const std::string_view> fields,
                               std::span<const std::size_t> columns) {
    std::vector<double> row;
    for (const std::size_t column : columns) {
        const std::vector<double> number = parse_numbers(fields[column], "");
        if (number.empty()) {
            return {};
        }
        row.push_back(number.front());
    }
    return row;
}

}  // namespace

std::optional<std::size_t> Grid::cell_at(double scan_x, double scan_y) const {
    const double column = std::round((scan_x - x) / step_x);
    const double row = std::round((scan_y - y) / step_y);
    if (column >= 0 && row >= 0 && column < static_cast<double>(columns) && row < static_cast<double>(rows)) {
        return static_cast<std::size_t>(row) * columns + static_cast<std::size_t>(column);
    }
    return std::nullopt;
}

Grid fit_grid(std::span<const Position> positions) {
    if (positions.empty()) {
        return {};
    }
    std::vector<double> moves;
    for (std::size_t i = 1; i < positions.size(); ++i) {
        if (positions[i] != positions[i - 1]) {
            moves.push_back(
                std::hypot(positions[i][0] - positions[i - 1][0], positions[i][1] - positions[i - 1][1]));
        }
    }
    // A finer grid is taken only if it parts many more points, as when the slow axis has the smaller step.
    const double move = median(moves, 1);
    Grid best = grid_for_scattered(positions);
    std::size_t most_filled = cells_filled(best, positions) / 2;
    for (const double share : {0.3, 0.03, 0.003}) {
        const Axis x = fit_axis(positions, 0, share * move);
        const Axis y = fit_axis(positions, 1, share * move);
        if (!(x.count * y.count <= std::min(most_cells, 100.0 * static_cast<double>(positions.size())))) {
            continue;
        }
        const Grid grid{x.first,
                        y.first,
                        x.step,
                        y.step,
                        static_cast<std::size_t>(x.count),
                        static_cast<std::size_t>(y.count)};
        if (const std::size_t filled = cells_filled(grid, positions);
            filled > most_filled + most_filled / 10) {
            best = grid;
            most_filled = filled;
        }
    }
    return best;
}

ScanLayout::ScanLayout(const Settings& settings) : snake_{settings.flag("snake")} {
    const std::string& scan = settings.text("scan");
    if (settings.find("positions") != nullptr && !settings.text("positions").empty()) {
        if (!scan.empty()) {
            throw InputError{"--scan and --positions both say where the images were taken. Give one"};
        }
        read_table(settings.text("positions"));
    }
    if (scan.empty()) {
        if (snake_ || settings.given("step")) {
            throw InputError{"--step and --snake describe a raster, whose size --scan gives"};
        }
        return;
    }
    const std::vector<double> size = parse_numbers(scan, "xX, ");
    const auto is_count = [](double value) { return value >= 1 && value == std::floor(value); };
    if (size.size() != 2 || !std::ranges::all_of(size, is_count) || size[0] * size[1] > most_cells) {
        throw InputError{
            "--scan must be COLUMNSxROWS, such as 61x10, with at most 16 million points, not '{}'", scan};
    }
    const std::vector<double> step = parse_numbers(settings.text("step"));
    if (step.empty() || step.size() > 2 || std::ranges::contains(step, 0)) {
        throw InputError{"--step must be DX,DY, neither of them 0, not '{}'", settings.text("step")};
    }
    step_ = {step.front(), step.back()};
    grid_ = {std::min(0.0, step_[0] * (size[0] - 1)),
             std::min(0.0, step_[1] * (size[1] - 1)),
             std::abs(step_[0]),
             std::abs(step_[1]),
             static_cast<std::size_t>(size[0]),
             static_cast<std::size_t>(size[1])};
    points_ = grid_->cells();
}

void ScanLayout::read_table(const std::filesystem::path& path) {
    const TextFile file{path};
    std::vector<Position> positions;
    std::vector<std::string_view> heading;
    std::vector<std::size_t> columns;
    std::size_t width = 0;
    for (const std::string_view line : file.lines()) {
        const std::string_view content = line.substr(0, line.find('#'));
        // Where something else parts the numbers, a comma is a decimal one, and must not make a column.
        const bool otherwise_parted =
            content.contains(';') || std::ranges::any_of(split(content, ","), [](std::string_view piece) {
                return parse_numbers(piece).size() > 1;
            });
        const auto fields = split(content, otherwise_parted ? " \t;\"" : field_separators);
        if (positions.empty() && (fields.empty() || parse_numbers(fields.front()).empty())) {
            heading = split(line, std::string{field_separators} + "#");
            continue;
        }
        if (fields.empty()) {
            continue;
        }
        if (positions.empty()) {
            width = fields.size();
            columns = choose_columns(heading, width);
        }
        const std::vector<double> row =
            fields.size() == width ? numbers_in(fields, columns) : std::vector<double>{};
        if (row.empty() || (row.size() == 3 && (row[0] != std::floor(row[0]) || std::abs(row[0]) > 1e15))) {
            throw file.error_at(line,
                                "every row needs numbers, with decimal points, for image, x and y, or for x "
                                "and y alone. If there are other columns, name these in a heading");
        }
        table_has_numbers_ = row.size() == 3;
        const auto key = table_has_numbers_ ? static_cast<std::int64_t>(row[0]) : std::ssize(positions);
        if (!table_.emplace(key, positions.emplace_back(Position{row[row.size() - 2], row.back()})).second) {
            throw file.error_at(line, std::format("image {} has a position already", key));
        }
    }
    if (positions.empty()) {
        throw InputError{"{} has no rows of numbers: an image number, x and y", path.string()};
    }
    points_ = positions.size();
    grid_ = fit_grid(positions);
}

std::optional<Position> ScanLayout::position(std::int64_t number, std::int64_t index) const {
    if (!table_.empty()) {
        const auto found = table_.find(table_has_numbers_ ? number : index);
        return found == table_.end() ? std::nullopt : std::optional{found->second};
    }
    if (!grid_) {
        return Position{static_cast<double>(index), 0};
    }
    if (index < 0 || std::cmp_greater_equal(index, points_)) {
        return std::nullopt;
    }
    const std::size_t row = index / grid_->columns;
    const std::size_t along = index % grid_->columns;
    const std::size_t column = snake_ && row % 2 == 1 ? grid_->columns - 1 - along : along;
    return Position{static_cast<double>(column) * step_[0], static_cast<double>(row) * step_[1]};
}

}  // namespace fccd::laue
