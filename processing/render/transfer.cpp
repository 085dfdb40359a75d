#include "processing/render/transfer.h"

#include <algorithm>
#include <cmath>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd::render {
namespace {

Transfer::Point point_of(float value, Colour colour, double opacity) {
    const auto share = [](std::uint8_t level) { return static_cast<float>(level) / 255; };
    return {value, {share(colour[0]), share(colour[1]), share(colour[2]), static_cast<float>(opacity)}};
}

std::optional<Colour> parse_colour(std::string_view text) {
    text = trim(text);
    text.remove_prefix(text.starts_with('#') ? 1 : 0);
    unsigned code = 0;
    const char* const last = std::to_address(text.end());
    if (text.size() != 6 || std::from_chars(std::to_address(text.begin()), last, code, 16).ptr != last) {
        return std::nullopt;
    }
    return Colour{static_cast<std::uint8_t>(code >> 16U), static_cast<std::uint8_t>(code >> 8U),
                  static_cast<std::uint8_t>(code)};
}

Transfer::Point parse_point(std::string_view text) {
    if (const auto fields = split(text, ":"); fields.size() == 3) {
        const auto value = parse_number<float>(fields[0]);
        const auto colour = parse_colour(fields[1]);
        const auto opacity = parse_number<double>(fields[2]);
        if (value && std::isfinite(*value) && colour && opacity && *opacity >= 0 && *opacity <= 1) {
            return point_of(*value, *colour, *opacity);
        }
    }
    throw InputError{
        "--transfer has the point '{}'. Write each as VALUE:#RRGGBB:OPACITY, with an opacity from 0 to 1, as "
        "in 900:#ffc040:0.2",
        trim(text)};
}

}  // namespace

Transfer Transfer::ramp(ColourMap map, Limits window, double opacity) {
    constexpr int segments = 5;
    Transfer transfer;
    for (int point = 0; point <= segments; ++point) {
        const float position = static_cast<float>(point) / segments;
        transfer.points.push_back(point_of(std::lerp(window.low, window.high, position),
                                           colour_at(map, position), opacity * position * position));
    }
    return transfer;
}

Transfer Transfer::parse(std::string_view text) {
    Transfer transfer;
    for (const std::string_view point : split(text, ",;\n")) {
        if (!trim(point).empty()) {
            transfer.points.push_back(parse_point(point));
        }
    }
    if (transfer.points.empty() || transfer.points.size() > most_points ||
        std::ranges::adjacent_find(transfer.points, std::greater_equal{}, &Point::value) !=
            transfer.points.end()) {
        throw InputError{"--transfer needs 1 to {} points, each with a higher value than the last",
                         most_points};
    }
    return transfer;
}

}  // namespace fccd::render
