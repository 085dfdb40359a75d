#include "processing/core/colour_map.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace fccd {
namespace {

/// Even samples of each map. Viridis and inferno are Smith and van der Walt's, cividis is Nunez, Anderton and
/// Renslow's, and the diverging one is Moreland's.
constexpr std::array<std::array<std::uint32_t, 18>, colour_map_names.size()> anchors{{
    {0x440154, 0x481769, 0x472A7A, 0x433D84, 0x3D4E8A, 0x355E8D, 0x2E6D8E, 0x297B8E, 0x23898E, 0x1F978B,
     0x21A585, 0x2EB37C, 0x46C06F, 0x65CB5E, 0x89D548, 0xB0DD2F, 0xD8E219, 0xFDE725},
    {0x000004, 0x0A0722, 0x1E0C45, 0x380962, 0x510E6C, 0x69166E, 0x801F6C, 0x982766, 0xB0315B, 0xC63D4D,
     0xD94D3D, 0xE9612B, 0xF47918, 0xFA9407, 0xFCB014, 0xF8CD37, 0xF2EA69, 0xFCFFA4},
    {0x00224E, 0x002D68, 0x163770, 0x2E416D, 0x3F4C6C, 0x4E566C, 0x5C616E, 0x696B71, 0x767676, 0x838179,
     0x928C78, 0xA09875, 0xAFA471, 0xBFB06B, 0xCFBD62, 0xDFCA57, 0xF0D846, 0xFEE838},
    {0x000000, 0x0F0F0F, 0x1E1E1E, 0x2D2D2D, 0x3C3C3C, 0x4B4B4B, 0x5A5A5A, 0x696969, 0x787878, 0x878787,
     0x969696, 0xA5A5A5, 0xB4B4B4, 0xC3C3C3, 0xD2D2D2, 0xE1E1E1, 0xF0F0F0, 0xFFFFFF},
    {0x3B4CC0, 0x4C66D6, 0x5F7FE8, 0x7396F5, 0x88ABFD, 0x9DBDFF, 0xB1CBFC, 0xC4D5F3, 0xD5DBE5, 0xE4D9D2,
     0xF0CDBB, 0xF6BEA4, 0xF7AA8C, 0xF39475, 0xE97A5F, 0xDC5D4A, 0xCA3B37, 0xB40426},
}};

float percentile(std::span<float> values, double share) {
    const auto place =
        values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

}  // namespace

Colour colour_at(ColourMap map, float position) {
    if (std::isnan(position)) {
        return unknown_colour;
    }
    const auto& samples = anchors.at(static_cast<std::size_t>(map));
    const float place = std::clamp(position, 0.0F, 1.0F) * static_cast<float>(samples.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), samples.size() - 2);
    const auto blend = [&](unsigned shift) {
        const auto level = [&](std::size_t i) { return static_cast<float>(samples[i] >> shift & 0xFFU); };
        return static_cast<std::uint8_t>(
            std::lround(std::lerp(level(below), level(below + 1), place - static_cast<float>(below))));
    };
    return {blend(16), blend(8), blend(0)};
}

Limits robust_limits(std::span<const float> values) {
    // An odd step, so that it does not fall in with the columns.
    const std::size_t step = values.size() / 8192 | 1U;
    std::vector<float> sample;
    const auto collect = [&](std::size_t stride, float floor) {
        sample.clear();
        for (std::size_t i = 0; i < values.size(); i += stride) {
            if (values[i] > floor && std::isfinite(values[i])) {
                sample.push_back(values[i]);
            }
        }
        return !sample.empty();
    };
    if (!collect(step, -INFINITY) && !collect(1, -INFINITY)) {
        return {};
    }
    const float low = percentile(sample, 0.005);
    if (const float high = percentile(sample, 0.995); high > low) {
        return {low, high};
    }
    return {low, collect(1, low) ? percentile(sample, 0.9) : low + std::max(1.0F, std::abs(low) / 1000)};
}

}  // namespace fccd
