#include "gui/widgets/colour_scale.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fccd::gui {
namespace {

/// Colours are pooled as one byte each, in which unknown is the greatest.
constexpr std::uint8_t unknown_level = 255;
constexpr float top_level = 254;

/// Within 0.001, and made of steps that the compiler can vectorise.
float rough_log2(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const float rest = std::bit_cast<float>((bits & 0x007FFFFFU) | 0x3F800000U) - 1;
    return static_cast<float>(static_cast<std::int32_t>(bits >> 23U) - 127) +
           rest * (1.42286530F + rest * (-0.58208536F + rest * 0.15922006F));
}

template <bool logarithmic>
[[gnu::target_clones("avx2", "default")]] void pool_row(std::span<const float> values, Limits span,
                                                        std::uint8_t* __restrict levels) {
    const auto warp = [](float value) { return logarithmic ? rough_log2(value) : value; };
    const float start = warp(span.low);
    const float slope = top_level / std::max(warp(span.high) - start, 1e-30F);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const float value = values[i];
        const float floored = value > span.low ? value : span.low;
        const float level = (warp(floored < span.high ? floored : span.high) - start) * slope + 0.5F;
        const auto own =
            static_cast<std::uint8_t>(static_cast<std::int32_t>(std::isnan(value) ? unknown_level : level));
        levels[i] = std::max(levels[i], own);
    }
}

struct Cover {
    std::size_t first;
    std::size_t last;

    bool operator==(const Cover&) const = default;
};

/// The image pixels under screen pixel `index`, along one axis.
Cover cover_of(double start, double step, std::size_t index, std::size_t size) {
    const auto pixel = [size](double place) {
        return static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(size - 1)));
    };
    const auto place = [&](double offset) { return start + (static_cast<double>(index) + offset) * step; };
    if (step <= 1) {
        return {pixel(place(0.5)), pixel(place(0.5))};
    }
    const std::size_t first = pixel(place(0));
    return {first, std::max(first, pixel(std::floor(place(1)) - 1))};
}

/// The outermost screen pixels also take what rounding would leave uncovered at the image's edges.
std::vector<Cover> covers_of(double start, double step, std::size_t count, std::size_t size) {
    std::vector<Cover> covers(count);
    for (std::size_t i = 0; i < count; ++i) {
        covers[i] = cover_of(start, step, i, size);
    }
    if (step > 1 && start + static_cast<double>(count) * step > static_cast<double>(size) - 1) {
        covers.back().last = size - 1;
    }
    return covers;
}

std::array<std::uint32_t, 256> palette_of(ColourMap map) {
    std::array<std::uint32_t, 256> palette{};
    for (std::size_t level = 0; level < palette.size(); ++level) {
        const Colour colour =
            colour_at(map, level == unknown_level ? NAN : static_cast<float>(level) / top_level);
        palette[level] =
            0xFF000000U | std::uint32_t{colour[0]} << 16U | std::uint32_t{colour[1]} << 8U | colour[2];
    }
    return palette;
}

}  // namespace

Limits ColourScale::span() const {
    if (!logarithmic || limits.low > 0) {
        return limits;
    }
    const float high = limits.high > 0 ? limits.high : 1;
    return {high / 1000, high};
}

double ColourScale::position_of(double value) const {
    const auto [low, high] = span();
    return logarithmic ? std::log(std::max(value / low, 1e-300)) / std::log(high / low)
                       : (value - low) / (high - low);
}

double ColourScale::value_at(double position) const {
    const auto [low, high] = span();
    return logarithmic ? low * std::pow(high / low, position) : low + position * (high - low);
}

void paint_image(const Image& image, const ColourScale& scale, const Canvas& canvas) {
    if (image.values.empty() || canvas.pixels.empty()) {
        return;
    }
    const auto palette = palette_of(scale.map);
    const std::vector<Cover> across = covers_of(canvas.corner.x, canvas.step, canvas.columns, image.columns);
    const std::vector<Cover> down =
        covers_of(canvas.corner.y, canvas.step, canvas.pixels.size() / canvas.columns, image.rows);
    const std::size_t left = across.front().first;
    const std::size_t width = across.back().last + 1 - left;

    // Each cover is the union of two windows of one length, whose maxima are found for all places at once.
    const std::size_t window = static_cast<std::size_t>(canvas.step) / 2 + 1;
    std::vector<std::array<std::uint32_t, 2>> windows(across.size());
    std::ranges::transform(across, windows.begin(), [&](const Cover& cover) {
        return std::array{
            static_cast<std::uint32_t>(cover.first - left),
            static_cast<std::uint32_t>(std::max(cover.last + 1, cover.first + window) - window - left)};
    });

    std::vector<std::uint8_t> levels(width + window);
    for (std::size_t y = 0; y < down.size(); ++y) {
        const auto line = canvas.pixels.subspan(y * canvas.columns, canvas.columns);
        if (y > 0 && down[y] == down[y - 1]) {
            std::ranges::copy(canvas.pixels.subspan((y - 1) * canvas.columns, canvas.columns), line.begin());
            continue;
        }
        std::ranges::fill(levels, 0);
        for (std::size_t row = down[y].first; row <= down[y].last; ++row) {
            const auto values = std::span{image.values}.subspan(row * image.columns + left, width);
            (scale.logarithmic ? pool_row<true> : pool_row<false>)(values, scale.span(), levels.data());
        }
        std::uint8_t* const pooled = levels.data();
        for (std::size_t pass = 1; pass < window; ++pass) {
            for (std::size_t i = 0; i < width; ++i) {
                pooled[i] = std::max(pooled[i], pooled[i + 1]);
            }
        }
        for (std::size_t x = 0; x < line.size(); ++x) {
            line[x] = palette[std::max(pooled[windows[x][0]], pooled[windows[x][1]])];
        }
    }
}

double round_interval(double span, double most) {
    const double least = span / std::max(most, 1.0);
    const double decade = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5}) {
        if (factor * decade >= least) {
            return factor * decade;
        }
    }
    return 10 * decade;
}

}  // namespace fccd::gui
