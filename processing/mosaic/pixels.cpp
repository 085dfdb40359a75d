#include "processing/mosaic/pixels.h"

#include <array>
#include <cstdint>
#include <cstring>

#include "processing/core/vectorised.h"

namespace fccd::mosaic {
namespace {

template <typename T>
[[gnu::always_inline]] inline void read_row(const TileView& tile, Index first, std::span<float> values) {
    const T* __restrict samples = reinterpret_cast<const T*>(tile.samples.data()) + first;
    if (tile.correction == nullptr || tile.correction->gain.empty()) {
        std::copy_n(samples, values.size(), values.data());
        return;
    }
    const float* __restrict gain = &tile.correction->gain[first];
    const float* __restrict bias = &tile.correction->bias[first];
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<float>(samples[i]) * gain[i] + bias[i];
    }
}

FCCD_VECTORISED void read_any(const TileView& tile, Index first, std::span<float> values) {
    switch (tile.type) {
        case SampleType::u8:
            read_row<std::uint8_t>(tile, first, values);
            break;
        case SampleType::u16:
            read_row<std::uint16_t>(tile, first, values);
            break;
        case SampleType::i16:
            read_row<std::int16_t>(tile, first, values);
            break;
        default:
            read_row<float>(tile, first, values);
    }
}

FCCD_VECTORISED Patch halved(const Patch& patch) {
    const Index columns = patch.box.columns();
    const Index rows = patch.box.rows();
    Patch half{{0, 0, (columns + 1) / 2, (rows + 1) / 2}};
    for (Index y = 0; y < half.box.bottom; ++y) {
        const float* upper = &patch.values[2 * y * columns];
        const float* lower = &patch.values[std::min(2 * y + 1, rows - 1) * columns];
        float* __restrict out = half.at(0, y);
        for (Index x = 0; x < columns / 2; ++x) {
            out[x] = ((upper[2 * x] + lower[2 * x]) + (upper[2 * x + 1] + lower[2 * x + 1])) / 4;
        }
        if (columns % 2 != 0) {
            out[columns / 2] = (upper[columns - 1] + lower[columns - 1]) / 2;
        }
    }
    return half;
}

/// The weights from the centre outwards.
template <Index radius>
std::array<float, radius + 1> gaussian(double sigma) {
    std::array<float, radius + 1> weights{};
    float sum = -1;
    for (Index i = 0; i <= radius; ++i) {
        weights[i] = static_cast<float>(std::exp(static_cast<double>(-i * i) / (2 * sigma * sigma)));
        sum += 2 * weights[i];
    }
    for (float& weight : weights) {
        weight /= sum;
    }
    return weights;
}

/// Row `y`, counted from 0, of the blurred patch, whose edge pixels repeat. `line` is scratch.
template <std::size_t taps>
[[gnu::always_inline]] inline void blur_row(const Patch& patch, Index y,
                                            const std::array<float, taps> weights, std::vector<float>& line,
                                            float* __restrict out) {
    constexpr Index radius = taps - 1;
    const Index columns = patch.box.columns();
    line.resize(columns + 2 * radius);
    std::array<const float*, 2 * radius + 1> rows{};
    for (Index i = -radius; i <= radius; ++i) {
        rows[radius + i] = &patch.values[std::clamp<Index>(y + i, 0, patch.box.rows() - 1) * columns];
    }
    float* middle = &line[radius];
#pragma omp simd
    for (Index x = 0; x < columns; ++x) {
        float sum = weights[0] * rows[radius][x];
        for (Index i = 1; i <= radius; ++i) {
            sum += weights[i] * (rows[radius - i][x] + rows[radius + i][x]);
        }
        middle[x] = sum;
    }
    std::fill_n(line.data(), radius, middle[0]);
    std::fill_n(middle + columns, radius, middle[columns - 1]);
#pragma omp simd
    for (Index x = 0; x < columns; ++x) {
        float sum = weights[0] * middle[x];
        for (Index i = 1; i <= radius; ++i) {
            sum += weights[i] * (middle[x - i] + middle[x + i]);
        }
        out[x] = sum;
    }
}

/// The wide blur has no fine detail, so it is made at a quarter of the size. This is that, with full rows.
FCCD_VECTORISED Patch wide_blur(const Patch& patch) {
    static const auto weights = gaussian<6>(1.94);  // binning and interpolation add the rest of 2
    const Patch small = binned(patch, 4);
    const Index columns = small.box.right;
    Patch wide{{0, 0, 4 * columns, small.box.bottom}};
    std::vector<float> line;
    std::vector<float> row(columns + 2);
    for (Index y = 0; y < small.box.bottom; ++y) {
        blur_row(small, y, weights, line, &row[1]);
        row.front() = row[1];
        row.back() = row[columns];
        float* __restrict out = wide.at(0, y);
        for (Index x = 0; x < columns; ++x) {
            out[4 * x] = 0.375F * row[x] + 0.625F * row[x + 1];
            out[4 * x + 1] = 0.125F * row[x] + 0.875F * row[x + 1];
            out[4 * x + 2] = 0.125F * row[x + 2] + 0.875F * row[x + 1];
            out[4 * x + 3] = 0.375F * row[x + 2] + 0.625F * row[x + 1];
        }
    }
    return wide;
}

}  // namespace

void TileView::read(Index x, Index y, std::span<float> values) const {
    read_any(*this, (y - held.top) * held.columns() + x - held.left, values);
}

Patch TileView::crop(const Box& wanted) const {
    Patch patch{wanted & box};
    for (Index y = patch.box.top; y < patch.box.bottom && !patch.values.empty(); ++y) {
        read(patch.box.left, y, {patch.at(patch.box.left, y), static_cast<std::size_t>(patch.box.columns())});
    }
    if (type == SampleType::f32) {
        std::ranges::replace_if(patch.values, [](float value) { return !std::isfinite(value); }, 0);
    }
    return patch;
}

Patch binned(const Patch& patch, Index factor) {
    Patch small = halved(patch);
    for (; factor > 2; factor /= 2) {
        small = halved(small);
    }
    return small;
}

FCCD_VECTORISED double band_pass(Patch& patch) {
    static const auto weights = gaussian<2>(1);
    // A flat patch then gives exact zeros, and not rounding errors that might match.
    for (const float level = patch.values.front(); float& value : patch.values) {
        value -= level;
    }
    const Patch wide = wide_blur(patch);
    const Index columns = patch.box.columns();
    Patch band{patch.box};
    std::vector<float> line;
    double finer = 0;
    for (Index y = 0; y < patch.box.rows(); ++y) {
        float* out = &band.values[y * columns];
        blur_row(patch, y, weights, line, out);
        const float* raw = &patch.values[y * columns];
        const float* upper = wide.at(0, std::max<Index>((y + 2) / 4 - 1, 0));
        const float* lower = wide.at(0, std::min((y + 2) / 4, wide.box.bottom - 1));
        const float share = (static_cast<float>((y + 2) % 4) + 0.5F) / 4;
        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (Index x = 0; x < columns; ++x) {
            squares += (raw[x] - out[x]) * (raw[x] - out[x]);
            out[x] -= upper[x] + share * (lower[x] - upper[x]);
        }
        finer += squares;
    }
    patch = std::move(band);
    return finer / static_cast<double>(patch.box.area());
}

}  // namespace fccd::mosaic
