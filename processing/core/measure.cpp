#include "processing/core/measure.h"

#include <algorithm>
#include <utility>

namespace fccd {
namespace {

std::pair<std::size_t, std::size_t> pixels_between(double a, double b, std::size_t size) {
    const auto edge = [size](double place) {
        return static_cast<std::size_t>(std::clamp(std::round(place), 0.0, static_cast<double>(size)));
    };
    return {edge(std::min(a, b)), edge(std::max(a, b))};
}

}  // namespace

float value_near(const Image& image, Point place) {
    const bool inside = place.x >= 0 && place.y >= 0 && place.x < static_cast<double>(image.columns) &&
                        place.y < static_cast<double>(image.rows);
    return inside ? image.at(static_cast<std::size_t>(place.x), static_cast<std::size_t>(place.y)) : NAN;
}

BoxStatistics measure_box(const Image& image, Point corner, Point opposite) {
    const auto [left, right] = pixels_between(corner.x, opposite.x, image.columns);
    const auto [top, bottom] = pixels_between(corner.y, opposite.y, image.rows);
    std::size_t known = 0;
    double sum = 0;
    double squares = 0;
    float greatest = -INFINITY;
    for (std::size_t row = top; row < bottom; ++row) {
        for (std::size_t column = left; column < right; ++column) {
            if (const float value = image.at(column, row); !std::isnan(value)) {
                ++known;
                sum += value;
                squares += static_cast<double>(value) * value;
                greatest = std::max(greatest, value);
            }
        }
    }
    const std::size_t unknown = (right - left) * (bottom - top) - known;
    if (known == 0) {
        return {.unknown = unknown};
    }
    const double mean = sum / static_cast<double>(known);
    return {known,
            unknown,
            sum,
            mean,
            std::sqrt(std::max(squares / static_cast<double>(known) - mean * mean, 0.0)),
            greatest};
}

std::vector<double> line_profile(const Image& image, Point from, Point to, std::size_t width) {
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    const Point along = length > 0 ? Point{(to.x - from.x) / length, (to.y - from.y) / length} : Point{1, 0};
    std::vector<double> profile(static_cast<std::size_t>(length) + 1);
    for (double distance = 0; double& value : profile) {
        double sum = 0;
        double known = 0;
        for (std::size_t i = 0; i < width; ++i) {
            const double across = static_cast<double>(i) - static_cast<double>(width - 1) / 2;
            const float sample = value_near(image, {from.x + distance * along.x - across * along.y,
                                                    from.y + distance * along.y + across * along.x});
            sum += std::isnan(sample) ? 0 : sample;
            known += std::isnan(sample) ? 0 : 1;
        }
        value = known > 0 ? sum / known : NAN;
        ++distance;
    }
    return profile;
}

}  // namespace fccd
