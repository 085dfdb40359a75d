#include "processing/core/settings.h"

#include <algorithm>
#include <stdexcept>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

template <typename T>
T parse_in_range(const Parameter& parameter, std::string_view text, std::string_view kind) {
    const std::size_t dots = parameter.range.find("..");
    const std::string_view low = parameter.range.substr(0, dots);
    const std::string_view high = parameter.range.substr(dots + 2);
    const std::optional<T> number = parse_number<T>(text);
    if (number && number >= parse_number<T>(low) && number <= parse_number<T>(high)) {
        return *number;
    }
    throw InputError{"{} must be {} from {} to {}, not '{}'", parameter.flag(), kind, low, high, text};
}

std::string parse_choice(const Parameter& parameter, std::string_view text, std::string_view choices) {
    std::string choice = lower_case(trim(text));
    if (!std::ranges::contains(split(choices, "|"), choice)) {
        throw InputError{"{} must be one of {}, not '{}'", parameter.flag(), choices, text};
    }
    return choice;
}

Value parse(const Parameter& parameter, std::string_view text) {
    using Type = Parameter::Type;
    switch (parameter.type) {
        case Type::flag:
            return parse_choice(parameter, text, "true|false") == "true";
        case Type::integer:
            return parse_in_range<std::int64_t>(parameter, text, "a whole number");
        case Type::real:
            return parse_in_range<double>(parameter, text, "a number");
        case Type::choice:
            return parse_choice(parameter, text, parameter.range);
        default:
            return std::string{text};
    }
}

}  // namespace

Settings::Settings(std::string_view command) : command_{command} {
    for (const Parameter& row : parameter_table()) {
        if (row.applies_to(command)) {
            values_.emplace(row.name,
                            row.default_text.empty() ? std::string{} : parse(row, row.default_text));
        }
    }
}

void Settings::set(std::string_view name, std::string_view text) {
    values_[std::string{name}] = parse(parameter(name), text);
}

const std::string& Settings::required(std::string_view name) const {
    if (text(name).empty()) {
        const Parameter& row = parameter(name);
        throw InputError{"{} needs {} {}. {}", command_, row.flag(), row.form(), row.help};
    }
    return text(name);
}

const Parameter* Settings::find(std::string_view name) const {
    const auto table = parameter_table();
    const auto row = std::ranges::find_if(table, [&](const Parameter& candidate) {
        return candidate.name == name && candidate.applies_to(command_);
    });
    return row == table.end() ? nullptr : &*row;
}

const Parameter& Settings::parameter(std::string_view name) const {
    if (const Parameter* row = find(name)) {
        return *row;
    }
    throw std::logic_error{std::format("{} has no parameter {}", command_, name)};
}

const Value& Settings::value(std::string_view name) const {
    return values_.find(parameter(name).name)->second;
}

}  // namespace fccd
