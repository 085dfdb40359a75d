#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fccd::gui {

struct Curve {
    enum class Style : std::uint8_t { line, points, steps };

    std::string name{};
    std::vector<double> x{};
    /// NaN leaves a gap.
    std::vector<double> y{};
    /// Empty for no error bars.
    std::vector<double> error{};
    Style style = Style::line;
    std::size_t colour = 0;
    bool in_legend = true;
};

struct Range {
    double low;
    double high;

    bool operator==(const Range&) const = default;
};

struct Axis {
    std::string title{};
    bool logarithmic = false;
    /// If empty, it follows the curves.
    std::optional<Range> range{};

    bool operator==(const Axis&) const = default;
};

/// Takes in every finite value of one coordinate, and on a log axis every positive one. Never empty.
[[nodiscard]] Range range_of(std::span<const Curve> curves, std::vector<double> Curve::* coordinate,
                             bool logarithmic);

/// A column for each curve and for its errors. A curve has a column of x too, unless it shares the last
/// one's.
[[nodiscard]] std::string curves_as_csv(std::span<const Curve> curves, const Axis& x, const Axis& y);

}  // namespace fccd::gui
