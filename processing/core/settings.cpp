#include "processing/core/settings.h"

#include <algorithm>
#include <stdexcept>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

template <typename T>
T parse_in_range(const Parameter& parameter, std::string_view label, std::string_view text,
                 std::string_view kind) {
    const auto [low, high] = parameter.limits();
    const std::optional<T> number = parse_number<T>(text);
    if (number && number >= parse_number<T>(low) && number <= parse_number<T>(high)) {
        return *number;
    }
    throw InputError{"{} must be {} from {} to {}, not '{}'", label, kind, low, high, text};
}

std::string parse_choice(std::string_view label, std::string_view text, std::string_view choices) {
    for (const std::string_view choice : split(choices, "|")) {
        if (lower_case(choice) == lower_case(trim(text))) {
            return std::string{choice};
        }
    }
    throw InputError{"{} must be one of {}, not '{}'", label, choices, text};
}

}  // namespace

Value parse_value(const Parameter& parameter, std::string_view label, std::string_view text) {
    using Type = Parameter::Type;
    switch (parameter.type) {
        case Type::flag:
            return parse_choice(label, text, "true|false") == "true";
        case Type::integer:
            return parse_in_range<std::int64_t>(parameter, label, text, "a whole number");
        case Type::real:
            return parse_in_range<double>(parameter, label, text, "a number");
        case Type::choice:
            return parse_choice(label, text, parameter.range);
        default:
            return std::string{text};
    }
}

std::string to_text(const Value& value) {
    return std::visit([](const auto& held) { return std::format("{}", held); }, value);
}

Settings::Settings(std::string_view command) : command_{command} {
    for (const Parameter& row : parameter_table()) {
        if (row.applies_to(command)) {
            values_.emplace(row.name, row.default_text.empty()
                                          ? std::string{}
                                          : parse_value(row, row.name, row.default_text));
        }
    }
}

void Settings::set(std::string_view name, std::string_view text) {
    const Parameter& row = parameter(name);
    values_[std::string{name}] = parse_value(row, row.flag(), text);
    given_.emplace(name);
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
