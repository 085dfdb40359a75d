#include "epics/records.h"

#include <algorithm>
#include <array>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/fastccd/geometry.h"

namespace fccd {
namespace {

using Type = Parameter::Type;

constexpr std::size_t longest_prefix = 24;

std::string field(std::string_view name, const auto& value) {
    return std::format("field({}, \"{}\") ", name, value);
}

/// The record types for writing and for reading.
std::pair<std::string_view, std::string_view> record_types(const Parameter& row) {
    switch (row.type) {
        case Type::integer:
            return {"longout", "longin"};
        case Type::real:
            return {"ao", "ai"};
        case Type::text:
            return {"stringout", "stringin"};
        case Type::path:
            return {"waveform", "waveform"};
        default:
            return split(row.range, "|").size() == 2 ? std::pair{"bo", "bi"} : std::pair{"mbbo", "mbbi"};
    }
}

std::string choice_fields(const Parameter& row) {
    constexpr std::array states{"ZR", "ON", "TW", "TH", "FR", "FV", "SX", "SV",
                                "EI", "NI", "TE", "EL", "TV", "TT", "FT", "FF"};
    const auto choices = split(row.range, "|");
    if (choices.size() == 2) {
        return field("ZNAM", choices[0]) + field("ONAM", choices[1]);
    }
    std::string fields;
    for (std::size_t i = 0; i < choices.size(); ++i) {
        fields += field(std::format("{}ST", states.at(i)), choices[i]);
    }
    return fields;
}

std::string value_fields(const Channel& channel) {
    const Parameter& row = channel.row;
    switch (row.type) {
        case Type::integer:
            return field("EGU", row.unit);
        case Type::real:
            return field("EGU", row.unit) + field("PREC", row.unit == "s" ? 5 : 3);
        case Type::text:
            return {};
        case Type::path:
            return field("FTVL", "CHAR") +
                   field("NELM", std::max(long_text_bytes * (channel.role == Channel::Role::status ? 2 : 1),
                                          channel.capacity));
        default:
            return choice_fields(row);
    }
}

}  // namespace

std::string waiter_name(const Channel& channel) {
    return std::format("{}:wait", channel.name());
}

std::string reading_name(const Channel& channel) {
    if (channel.role == Channel::Role::array) {
        return std::format("{}:Counter", channel.name());
    }
    return std::string{channel.writable() ? channel.read_back : channel.name()};
}

std::string columns_name(const Channel& channel) {
    return std::format("{}:Columns", channel.name());
}

std::string database_text(std::span<const Channel> channels, const std::string& prefix) {
    const auto allowed = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view{"_-+:;[]<>{}"}.contains(c);
    };
    if (prefix.size() > longest_prefix || !std::ranges::all_of(prefix, allowed)) {
        throw InputError{"--prefix must be at most {} letters, digits and _-+:;[]<>{{}}, not '{}'",
                         longest_prefix, prefix};
    }
    std::string text;
    const auto add = [&](std::string_view type, std::string_view name, const std::string& fields) {
        text += std::format("record({}, \"{}{}\") {{ {}}}\n", type, prefix, name, fields);
    };
    const std::string read_only = field("DISP", 1);
    for (const Channel& channel : channels) {
        const auto [output, input] = record_types(channel.row);
        const std::string fields = value_fields(channel);
        if (channel.role == Channel::Role::array) {
            add("waveform", channel.name(),
                field("FTVL", "FLOAT") + field("NELM", channel.capacity) + field("EGU", channel.row.unit) +
                    read_only);
            add("longin", columns_name(channel), read_only);
        }
        if (!channel.writable()) {
            add(input, reading_name(channel), fields + read_only);
            continue;
        }
        add(output, channel.name(),
            fields + field("DTYP", "fccd") + field("FLNK", prefix + waiter_name(channel)) +
                field("ASG", channel.hardware ? "HARDWARE" : "DEFAULT"));
        add("bo", waiter_name(channel), field("DTYP", "fccd wait") + read_only);
        if (!channel.read_back.empty()) {
            add(input, channel.read_back, fields + read_only);
        }
    }
    // Channel Access has no unsigned 16-bit type. Viewers go by DataType_RBV.
    for (const std::string_view block : waveform_blocks) {
        add("waveform", std::format("{}ArrayData", block),
            field("FTVL", "SHORT") + field("NELM", Geometry::max_columns * Geometry::max_rows) + read_only);
    }
    return text;
}

std::string device_definitions() {
    std::string text = std::format("device(bo, CONSTANT, {}, \"fccd wait\")\n", waiter_support);
    for (const char* type : {"ao", "bo", "longout", "mbbo", "stringout", "waveform"}) {
        text += std::format("device({}, CONSTANT, {}, \"fccd\")\n", type, setpoint_support);
    }
    return text;
}

}  // namespace fccd
