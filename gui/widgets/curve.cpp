#include "gui/widgets/curve.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <iomanip>
#include <sstream>

#include "gui/widgets/colour_scale.h"

namespace fccd::gui {

Range range_of(std::span<const Curve> curves, std::vector<double> Curve::* coordinate, bool logarithmic) {
    Range range{HUGE_VAL, -HUGE_VAL};
    for (const Curve& curve : curves) {
        for (const double value : curve.*coordinate) {
            if (std::isfinite(value) && (!logarithmic || value > 0)) {
                range = {std::min(range.low, value), std::max(range.high, value)};
            }
        }
    }
    if (range.low > range.high) {
        return logarithmic ? Range{1, 10} : Range{0, 1};
    }
    // Rounded outwards, so that the axes of a live curve seldom move. A log axis needs two labels.
    if (logarithmic) {
        const Range decades{std::floor(2 * std::log10(range.low) - 0.1) / 2,
                            std::ceil(2 * std::log10(range.high) + 0.1) / 2};
        const bool labelled = std::floor(decades.high) > std::ceil(decades.low);
        return {std::pow(10, labelled ? decades.low : std::floor(decades.low)),
                std::pow(10, labelled ? decades.high : std::ceil(decades.high))};
    }
    if (range.low == range.high) {
        const double reach = range.low != 0 ? std::abs(range.low) / 10 : 1;
        range = {range.low - reach, range.high + reach};
    }
    const double step = round_interval(range.high - range.low, 12);
    return {std::floor(range.low / step) * step, std::ceil(range.high / step) * step};
}

std::string curves_as_csv(std::span<const Curve> curves, const Axis& x, const Axis& y) {
    std::vector<std::pair<std::string, const std::vector<double>*>> columns;
    std::size_t rows = 0;
    for (const Curve* last = nullptr; const Curve& curve : curves) {
        if (last == nullptr || last->x != curve.x) {
            columns.emplace_back(x.title, &curve.x);
        }
        const std::string name = curve.name.empty() ? y.title : std::format("{}: {}", y.title, curve.name);
        columns.emplace_back(name, &curve.y);
        if (!curve.error.empty()) {
            columns.emplace_back("Error of " + name, &curve.error);
        }
        rows = std::max(rows, curve.x.size());
        last = &curve;
    }
    std::ostringstream text;
    for (const auto& column : columns) {
        text << std::quoted(column.first, '"', '"') << (&column == &columns.back() ? '\n' : ',');
    }
    for (std::size_t row = 0; row < rows; ++row) {
        for (const auto& column : columns) {
            text << (row < column.second->size() ? std::format("{:.10g}", (*column.second)[row]) : "")
                 << (&column == &columns.back() ? '\n' : ',');
        }
    }
    return text.str();
}

}  // namespace fccd::gui
