#pragma once

#include <algorithm>
#include <cmath>

#include "processing/core/colour_map.h"
#include "processing/io/text_file.h"

// Both throw InputError, naming the flag.
namespace fccd {

/// The columns and rows of a text such as "1024x768".
[[nodiscard]] inline std::pair<std::size_t, std::size_t> parse_picture_size(std::string_view flag,
                                                                            std::string_view text,
                                                                            std::string_view separators,
                                                                            double longest) {
    const std::vector<double> sides = parse_numbers(text, separators);
    const auto is_side = [longest](double side) {
        return side >= 1 && side <= longest && side == std::floor(side);
    };
    if (sides.size() != 2 || !std::ranges::all_of(sides, is_side)) {
        throw InputError{"{} must be COLUMNSxROWS, each from 1 to {}, not '{}'", flag, longest, text};
    }
    return {static_cast<std::size_t>(sides[0]), static_cast<std::size_t>(sides[1])};
}

/// The value of --window. Empty if the text is.
[[nodiscard]] inline std::optional<Limits> parse_window(std::string_view text) {
    if (text.empty()) {
        return std::nullopt;
    }
    const std::vector<double> ends = parse_numbers(text);
    if (ends.size() != 2 || static_cast<float>(ends[0]) >= static_cast<float>(ends[1])) {
        throw InputError{"--window must be LOW,HIGH with LOW the smaller, not '{}'", text};
    }
    return Limits{static_cast<float>(ends[0]), static_cast<float>(ends[1])};
}

}  // namespace fccd
