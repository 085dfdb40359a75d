#include "processing/warp/landmarks.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "processing/core/text.h"

namespace fccd::warp {
namespace {

constexpr std::string_view form = "name, true or false, moving x and y, fixed x and y";

/// Without their quotes, and without the empty ones that spreadsheets leave at the end.
std::vector<std::string> split_cells(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    for (bool quoted = false; const char letter : line) {
        if (letter == '"') {
            quoted = !quoted;
        } else if (letter != separator || quoted) {
            cells.back() += letter;
        } else if (separator != ' ' || !cells.back().empty()) {
            cells.emplace_back();
        }
    }
    while (!cells.empty() && trim(cells.back()).empty()) {
        cells.pop_back();
    }
    return cells;
}

struct Row {
    bool active = false;
    std::vector<std::string> coordinates;
};

/// The cell "true" or "false" shows which separator is in use, and where the coordinates start. A line
/// without one has none.
Row find_row(std::string_view line) {
    for (const char separator : {';', '\t', ',', '|', ' '}) {
        const std::vector<std::string> cells = split_cells(line, separator);
        for (std::size_t i = cells.size(); i-- > 0;) {
            if (const std::string word = lower_case(trim(cells[i])); word == "true" || word == "false") {
                return Row{word == "true", {cells.begin() + static_cast<std::ptrdiff_t>(i) + 1, cells.end()}};
            }
        }
    }
    return {};
}

bool is_title(std::string_view line) {
    return std::ranges::count_if(split(line, field_separators), [](std::string_view word) {
               return parse_number<double>(word).has_value();
           }) < 4;
}

class Parser {
public:
    explicit Parser(const TextFile& file) : file_{file} {}

    void read(std::string_view line) {
        const Row row = find_row(line);
        if (row.coordinates.empty() && columns_ == 0 && is_title(line)) {
            return;
        }
        const std::size_t columns = row.coordinates.size();
        if ((columns != 4 && columns != 6) || (columns_ != 0 && columns != columns_)) {
            throw file_.error_at(line,
                                 std::format("a row of BigWarp's landmarks holds {}, with a z after each y "
                                             "in every row or in none",
                                             form));
        }
        columns_ = columns;
        std::vector<double> numbers;
        numbers.reserve(columns);
        for (const std::string& cell : row.coordinates) {
            numbers.push_back(number_in(cell, line));
        }
        if (!row.active || std::ranges::any_of(numbers, [](double number) { return std::isinf(number); })) {
            ++landmarks.skipped;
            return;
        }
        landmarks.points.push_back(
            {{numbers[0], numbers[1]}, {numbers[columns / 2], numbers[columns / 2 + 1]}});
        landmarks.moves_in_z |= columns == 6 && numbers[2] != numbers[5];
        if (landmarks.points.size() > most_control_points) {
            throw file_.error_at(line, std::format("the limit is {} active points", most_control_points));
        }
    }

    Landmarks landmarks;

private:
    double number_in(std::string cell, std::string_view line) {
        const std::string written = cell;
        has_points_ |= cell.contains('.');
        has_commas_ |= cell.contains(',');
        if (has_points_ && has_commas_) {
            throw file_.error_at(line,
                                 std::format("at '{}', the numbers have both points and commas. Save them "
                                             "without separators of thousands",
                                             written));
        }
        std::ranges::replace(cell, ',', '.');
        const std::string_view text = trim(cell);
        const double number = parse_number<double>(text.substr(text.starts_with('+') ? 1 : 0)).value_or(NAN);
        if (std::isnan(number) || (std::isfinite(number) && std::abs(number) > 1e12)) {
            throw file_.error_at(line, std::format("'{}' is not a coordinate", written));
        }
        return number;
    }

    const TextFile& file_;
    std::size_t columns_ = 0;
    bool has_points_ = false;
    bool has_commas_ = false;
};

}  // namespace

Landmarks parse_landmarks(const TextFile& file) {
    Parser parser{file};
    for (const std::string_view line : file.lines()) {
        if (!line.starts_with('#')) {
            parser.read(line);
        }
    }
    if (parser.landmarks.points.empty() && parser.landmarks.skipped == 0) {
        throw InputError{"{} holds no landmarks. Each row needs {}", file.name(), form};
    }
    return parser.landmarks;
}

}  // namespace fccd::warp
