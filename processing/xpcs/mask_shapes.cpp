#include "processing/xpcs/mask_shapes.h"

#include <algorithm>
#include <cmath>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd::xpcs {
namespace {

MaskShape parse_shape(std::string_view text) {
    const std::vector<std::string_view> words = split(text, " \t,()");
    const std::string kind = words.empty() ? "" : lower_case(words.front());
    const bool circle = kind == "circle";
    MaskShape shape{circle ? MaskShape::Kind::circle : MaskShape::Kind::rectangle};
    bool valid = circle ? words.size() == 4 : words.size() == 5 && (kind == "rect" || kind == "rectangle");
    for (std::size_t i = 1; valid && i < words.size(); ++i) {
        shape.numbers.at(i - 1) = parse_number<double>(words[i]).value_or(NAN);
        valid = std::isfinite(shape.numbers.at(i - 1));
    }
    if (!valid || (circle && shape.numbers[2] < 0)) {
        throw InputError{
            "'{}' is not a shape of a mask. Write rect X0 Y0 X1 Y1 or circle X Y RADIUS, with ; between "
            "shapes",
            trim(text)};
    }
    return shape;
}

/// The whole numbers from `a` to `b`, or from `b` to `a`, that lie below `size`: the first, and the end.
std::pair<std::size_t, std::size_t> covered(double a, double b, std::size_t size) {
    const auto within = [&](double place) {
        return static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(size)));
    };
    return {within(std::ceil(std::min(a, b))), within(std::floor(std::max(a, b)) + 1)};
}

}  // namespace

std::vector<MaskShape> parse_mask(std::string_view text) {
    std::vector<MaskShape> shapes;
    for (const std::string_view piece : split(text, ";\r\n")) {
        if (!trim(piece).empty()) {
            shapes.push_back(parse_shape(piece));
        }
    }
    return shapes;
}

void mask_out(std::span<const MaskShape> shapes, Shape image, std::span<std::uint8_t> mask) {
    for (const MaskShape& shape : shapes) {
        const auto [x, y, third, fourth] = shape.numbers;
        const bool circle = shape.kind == MaskShape::Kind::circle;
        const auto [top, bottom] =
            circle ? covered(y - third, y + third, image.rows) : covered(y, fourth, image.rows);
        for (std::size_t row = top; row < bottom; ++row) {
            const double reach =
                std::sqrt(std::max(0.0, third * third - std::pow(static_cast<double>(row) - y, 2)));
            const auto [left, right] =
                circle ? covered(x - reach, x + reach, image.columns) : covered(x, third, image.columns);
            std::ranges::fill(mask.subspan(row * image.columns + left, right - left), 0);
        }
    }
}

}  // namespace fccd::xpcs
