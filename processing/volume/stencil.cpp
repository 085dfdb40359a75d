#include "processing/volume/stencil.h"

#include <cmath>
#include <numeric>

namespace fccd::volume {
namespace {

std::vector<Tap> taps_along(const std::vector<float>& weights, std::ptrdiff_t stride) {
    std::vector<Tap> taps;
    for (std::ptrdiff_t offset = -(std::ssize(weights) / 2); const float weight : weights) {
        if (weight != 0) {
            taps.push_back({offset * stride, weight});
        }
        ++offset;
    }
    return taps;
}

}  // namespace

AxisWeights box_weights(const Index3& radius) {
    return per_axis([&](auto i) { return std::vector<float>(2 * radius[i] + 1, 1); });
}

AxisWeights gaussian_weights(const std::array<double, 3>& sigma, const Index3& radius) {
    return per_axis([&](auto i) {
        std::vector<double> bell;
        for (std::ptrdiff_t offset = -radius[i]; offset <= radius[i]; ++offset) {
            bell.push_back(
                offset == 0 ? 1 : std::exp(-0.5 * std::pow(static_cast<double>(offset) / sigma[i], 2)));
        }
        std::vector<float> weights(bell.size());
        std::ranges::transform(bell, weights.begin(),
                               [sum = std::reduce(bell.begin(), bell.end())](double value) {
                                   return static_cast<float>(value / sum);
                               });
        return weights;
    });
}

Index3 reach_of(const AxisWeights& weights) {
    return per_axis([&](auto i) { return std::ssize(weights[i]) / 2; });
}

void apply_separably(RowKernel kernel, const AxisWeights& weights, const VoxelView& input,
                     const VoxelSpan& output) {
    const Index3 reach = reach_of(weights);
    const Box3& box = output.box;
    const std::ptrdiff_t left = box.low[2];
    const Voxels row_memory{input.type, {{0, 0, left - reach[2]}, {1, 1, box.high[2] + reach[2]}}};
    const Voxels plane_memory{input.type,
                              {{0, box.low[1] - reach[1], left}, {1, box.high[1] + reach[1], box.high[2]}}};
    const VoxelSpan row = row_memory.span();
    const VoxelSpan plane = plane_memory.span();
    const std::vector<Tap> along_z = taps_along(weights[0], input.plane_stride);
    const std::vector<Tap> along_y = taps_along(weights[1], plane.row_stride);
    const std::vector<Tap> along_x = taps_along(weights[2], row.sample_stride);
    for (std::ptrdiff_t z = box.low[0]; z < box.high[0]; ++z) {
        for (std::ptrdiff_t y = plane.box.low[1]; y < plane.box.high[1]; ++y) {
            kernel(input.at(z, y, row.box.low[2]), along_z, row.row(0, 0));
            kernel(row.at(0, 0, left), along_x, plane.row(0, y));
        }
        for (std::ptrdiff_t y = box.low[1]; y < box.high[1]; ++y) {
            kernel(plane.at(0, y, left), along_y, output.row(z, y));
        }
    }
}

Tap tap_at(const VoxelView& input, const Index3& offset, float weight) {
    return {offset[0] * input.plane_stride + offset[1] * input.row_stride + offset[2] * input.sample_stride,
            weight};
}

void apply_taps(RowKernel kernel, std::span<const Tap> taps, const VoxelView& input,
                const VoxelSpan& output) {
    const Box3& box = output.box;
    for (std::ptrdiff_t z = box.low[0]; z < box.high[0]; ++z) {
        for (std::ptrdiff_t y = box.low[1]; y < box.high[1]; ++y) {
            kernel(input.at(z, y, box.low[2]), taps, output.row(z, y));
        }
    }
}

}  // namespace fccd::volume
