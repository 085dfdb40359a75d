#include "processing/mosaic/name_pattern.h"

#include <algorithm>
#include <map>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd::mosaic {
namespace {

using enum NamePattern::Field;

/// The field between two braces, and its width.
std::pair<NamePattern::Field, std::size_t> parse_field(std::string_view text) {
    static const std::map<std::string_view, NamePattern::Field> names{
        {"i", number}, {"p", number}, {"series", number}, {"x", column}, {"c", column},       {"col", column},
        {"y", row},    {"r", row},    {"row", row},       {"z", z},      {"channel", channel}};
    const std::size_t colon = text.find(':');
    const bool repeats =
        !text.empty() && !text.substr(1).contains(':') && text.find_first_not_of(text[0]) > text.size();
    const auto found = names.find(text.substr(0, repeats ? 1 : colon));
    const auto width = colon > text.size() ? std::optional{repeats ? text.size() : 1}
                                           : parse_number<std::size_t>(text.substr(colon + 1));
    if (found == names.end() || !width || *width > 64) {
        throw InputError{
            "--pattern has the unknown field {{{}}}. Use {{iii}} for a running number, {{xx}} and {{yy}} for "
            "the "
            "column and the row, {{channel}} and {{zz}}",
            text};
    }
    return {found->second, *width};
}

}  // namespace

NamePattern::NamePattern(std::string_view text) : start_{text.substr(0, text.find('{'))} {
    for (std::size_t open = start_.size(); open < text.size();) {
        const std::size_t close = text.find('}', open);
        if (close == std::string_view::npos) {
            throw InputError{"--pattern {} has a brace that is not closed", text};
        }
        const auto [field, width] = parse_field(text.substr(open + 1, close - open - 1));
        open = text.find('{', close);
        parts_.push_back({field, width, std::string{text.substr(close + 1, open - close - 1)}});
    }
    if (has(number) == (has(column) || has(row))) {
        throw InputError{
            "--pattern {} must have either a running number, as in tile_{{iii}}.tif, or the column and the "
            "row, "
            "as in tile_{{xx}}_{{yy}}.tif",
            text};
    }
}

bool NamePattern::has(Field field) const {
    return std::ranges::contains(parts_, field, &Part::field);
}

std::optional<NamePattern::Fields> NamePattern::match(std::string_view name) const {
    if (!name.starts_with(start_)) {
        return std::nullopt;
    }
    name.remove_prefix(start_.size());
    Fields fields;
    constexpr std::string_view digits = "0123456789";
    for (const Part& part : parts_) {
        const bool runs_on = part.after.empty() ? &part != &parts_.back() : digits.contains(part.after[0]);
        const std::size_t end =
            part.field == channel ? name.find(part.after, 1) : name.find_first_not_of(digits);
        const std::string_view text = name.substr(0, runs_on ? part.width : end);
        name.remove_prefix(text.size());
        const auto value = parse_number<std::uint32_t>(text);
        if (!name.starts_with(part.after) || (part.field != channel && !value)) {
            return std::nullopt;
        }
        name.remove_prefix(part.after.size());
        if (part.field == channel) {
            fields.channel_name = text;
        } else {
            fields.numbers.at(part.field) = value.value_or(0);
        }
    }
    return name.empty() ? std::optional{fields} : std::nullopt;
}

std::string NamePattern::name_of(const Fields& fields) const {
    std::string name = start_;
    for (const auto& [field, width, after] : parts_) {
        name += field == channel
                    ? fields.channel_name
                    : std::format("{:0{}}", fields.numbers.at(field), std::max<std::size_t>(width, 1));
        name += after;
    }
    return name;
}

std::pair<std::size_t, std::size_t> ScanOrder::cell_of(std::size_t number) const {
    const std::size_t length = by_columns ? rows : columns;
    const std::size_t line = number / length;
    const std::size_t along = snake && line % 2 == 1 ? length - 1 - number % length : number % length;
    return by_columns ? std::pair{line, along} : std::pair{along, line};
}

}  // namespace fccd::mosaic
