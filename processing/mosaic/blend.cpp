#include "processing/mosaic/blend.h"

#include <array>

#include "processing/core/vectorised.h"

namespace fccd::mosaic {
namespace {

/// A running mean, so that a pixel that one tile covers keeps its value exactly.
FCCD_VECTORISED void blend_row(Blend blend, std::span<const float> values, const float* across, float down,
                               float* __restrict out, float* __restrict weights) {
    const std::size_t count = values.size();
    if (blend == Blend::nearest) {
        for (std::size_t i = 0; i < count; ++i) {
            out[i] = across[i] * down > weights[i] ? values[i] : out[i];
            weights[i] = std::max(across[i] * down, weights[i]);
        }
    } else if (blend == Blend::max) {
        for (std::size_t i = 0; i < count; ++i) {
            out[i] = weights[i] == 0 || values[i] > out[i] ? values[i] : out[i];
            weights[i] = 1;
        }
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            weights[i] += across[i] * down;
            out[i] += (values[i] - out[i]) * (across[i] * down / weights[i]);
        }
    }
}

/// Leaves in `values` the tile's row from the place `at`, which may lie between pixels.
void sample_row(const TileView& tile, Vector at, std::size_t count, std::vector<float>& values,
                std::vector<float>& below) {
    const auto x = static_cast<Index>(at.x);
    const auto y = static_cast<Index>(at.y);
    const auto right = static_cast<float>(at.x - std::floor(at.x));
    const auto down = static_cast<float>(at.y - std::floor(at.y));
    values.resize(count + (right > 0 ? 1 : 0));
    tile.read(x, y, values);
    if (down > 0) {
        below.resize(values.size());
        tile.read(x, y + 1, below);
        std::ranges::transform(values, below, values.begin(),
                               [&](float a, float b) { return a + down * (b - a); });
    }
    for (std::size_t i = 0; right > 0 && i < count; ++i) {
        values[i] += right * (values[i + 1] - values[i]);
    }
    values.resize(count);
}

}  // namespace

Blend blend_named(std::string_view name) {
    constexpr auto names = std::to_array<std::string_view>({"feather", "mean", "max", "nearest"});
    return static_cast<Blend>(std::ranges::find(names, name) - names.begin());
}

Box footprint(const Box& tile, Vector position) {
    return tile.moved({std::floor(position.x), std::floor(position.y)}) &
           tile.moved({std::ceil(position.x), std::ceil(position.y)});
}

void Canvas::start(const Box& box) {
    for (Patch* patch : {&image_, &weights_}) {
        patch->box = box;
        patch->values.assign(box.area(), 0);
    }
}

void Canvas::add(const TileView& tile, Vector position, Index planes) {
    const Box box = footprint(tile.box, position) & image_.box;
    const auto weight = [&](double place, Index side) {
        return blend_ == Blend::mean
                   ? 1
                   : static_cast<float>(std::min(place + 1, static_cast<double>(side) - place));
    };
    std::vector<float> across(box.columns());
    for (Index x = box.left; x < box.right; ++x) {
        across[x - box.left] = weight(static_cast<double>(x) - position.x, tile.box.right);
    }
    std::vector<float> values;
    std::vector<float> below;
    for (Index y = box.top; y < box.bottom && !across.empty(); ++y) {
        const Vector at = Vector{static_cast<double>(box.left), static_cast<double>(y)} - position;
        sample_row(tile, at, across.size(), values, below);
        blend_row(blend_, values, across.data(), weight(at.y, tile.box.bottom) * weight(at.z, planes),
                  image_.at(box.left, y), weights_.at(box.left, y));
    }
}

}  // namespace fccd::mosaic
