#include "gui/widgets/colour_scale.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "processing/core/vectorised.h"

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
[[gnu::always_inline]] inline void pool_row_as(std::span<const float> values, Limits span,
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

FCCD_VECTORISED void pool_row(std::span<const float> values, const ColourScale& scale, std::uint8_t* levels) {
    scale.logarithmic ? pool_row_as<true>(values, scale.span(), levels)
                      : pool_row_as<false>(values, scale.span(), levels);
}

/// For each screen pixel along one axis, the first of the `window` image pixels that it shows. Windows of one
/// length overlap a little, where uneven ones would lay a grid over a noisy image.
std::vector<std::uint32_t> window_starts(double start, double step, std::size_t count, std::size_t window,
                                         std::size_t size) {
    std::vector<std::uint32_t> starts(count);
    for (double place = step <= 1 ? 0.5 : 0; std::uint32_t& first : starts) {
        first = static_cast<std::uint32_t>(
            std::clamp(start + place++ * step, 0.0, static_cast<double>(size - window)));
    }
    if (start + static_cast<double>(count) * step > static_cast<double>(size) - 0.5) {
        starts.back() = static_cast<std::uint32_t>(size - window);
    }
    return starts;
}

std::array<std::uint32_t, 256> palette_of(const ColourScale& scale) {
    std::array<std::uint32_t, 256> palette{};
    for (std::size_t level = 0; level < palette.size(); ++level) {
        const Colour colour =
            scale.colour_at(level == unknown_level ? NAN : static_cast<float>(level) / top_level);
        palette[level] =
            0xFF000000U | std::uint32_t{colour[0]} << 16U | std::uint32_t{colour[1]} << 8U | colour[2];
    }
    return palette;
}

}  // namespace

Colour ColourScale::colour_at(float position) const {
    return derived && std::isnan(position) ? Colour{150, 150, 150} : fccd::colour_at(map, position);
}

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
    const auto palette = palette_of(scale);
    const std::size_t window = scale.derived ? 1 : static_cast<std::size_t>(std::ceil(canvas.step));
    const std::size_t wide = std::min(window, image.columns);
    const std::size_t tall = std::min(window, image.rows);
    const auto across = window_starts(canvas.corner.x, canvas.step, canvas.columns, wide, image.columns);
    const auto down =
        window_starts(canvas.corner.y, canvas.step, canvas.pixels.size() / canvas.columns, tall, image.rows);
    const std::size_t left = across.front();
    const std::size_t width = across.back() + wide - left;

    std::vector<std::uint8_t> levels(width);
    std::uint8_t* const pooled = levels.data();
    for (std::size_t y = 0; y < down.size(); ++y) {
        const auto line = canvas.pixels.subspan(y * canvas.columns, canvas.columns);
        if (y > 0 && down[y] == down[y - 1]) {
            std::ranges::copy(canvas.pixels.subspan((y - 1) * canvas.columns, canvas.columns), line.begin());
            continue;
        }
        std::ranges::fill(levels, 0);
        for (std::size_t row = down[y]; row < down[y] + tall; ++row) {
            const auto values = std::span{image.values}.subspan(row * image.columns + left, width);
            pool_row(values, scale, pooled);
        }
        for (std::size_t pass = 1; pass < wide; ++pass) {
            for (std::size_t i = 0; i + 1 < width; ++i) {
                pooled[i] = std::max(pooled[i], pooled[i + 1]);
            }
        }
        std::ranges::transform(across, line.begin(),
                               [&](std::uint32_t first) { return palette[pooled[first - left]]; });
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
