#include "processing/volume/blur.h"

#include <bit>

#include "processing/core/buffer.h"
#include "processing/mosaic/spectrum.h"

namespace fccd::volume {
namespace {

using mosaic::Spectrum;

/// With more weights, the FFT is faster.
constexpr std::ptrdiff_t most_direct_taps = 350;

/// By FFT across y and x, and directly along z. The tiles lie on a fixed grid, as the rounding depends on them.
class TiledBlur {
public:
    explicit TiledBlur(const Voxels& weights)
        : reach{negated(weights.box.low)},
          tile{1, side_for(reach[1]), side_for(reach[2])},
          columns_{mosaic::fast_size(tile[2] + 2 * reach[2])},
          rows_{mosaic::fast_size(tile[1] + 2 * reach[1])} {
        for (std::ptrdiff_t z = -reach[0]; z <= reach[0]; ++z) {
            transform(weights.view(), z, weights_.emplace_back(columns_, rows_));
        }
    }

    [[nodiscard]] std::size_t scratch_bytes() const {
        return (3 * weights_.size() + 2 * batch) * (columns_ + 2) * rows_ * sizeof(float);
    }

    void apply(const VoxelView& input, const VoxelSpan& output) const {
        std::vector<Spectrum> planes;
        std::vector<Spectrum> sums;
        std::generate_n(std::back_inserter(planes), weights_.size() + batch - 1, [&] { return Spectrum{columns_, rows_}; });
        std::generate_n(std::back_inserter(sums), batch, [&] { return Spectrum{columns_, rows_}; });
        Box3 tiles = output.box.cells(tile);
        tiles.high[0] = tiles.low[0] + 1;
        tiles.for_each([&](const Index3& place) {
            Box3 box = Box3::of_cell(place, tile);
            box.high[0] = output.box.high[0];
            const VoxelSpan part = output.part(box);
            apply_to_tile(input.part(part.box.grown(reach)).moved(negated(part.box.grown(reach).low)),
                          part.moved(negated(part.box.low)), planes, sums);
        });
    }

    Index3 reach;
    Index3 tile;

private:
    /// Planes that are summed together, while their inputs are in the cache.
    static constexpr std::ptrdiff_t batch = 8;

    static std::ptrdiff_t side_for(std::ptrdiff_t reach) {
        return static_cast<std::ptrdiff_t>(std::bit_ceil<std::size_t>(std::max<std::ptrdiff_t>(128, 2 * reach)));
    }

    static void transform(const VoxelView& voxels, std::ptrdiff_t z, Spectrum& spectrum) {
        spectrum.transform(voxels.at<float>(z, voxels.box.low[1], voxels.box.low[2]), voxels.box.size(2),
                           voxels.box.size(1), voxels.row_stride / voxels.sample_stride);
    }

    /// Both boxes start at 0.
    void apply_to_tile(const VoxelView& input, const VoxelSpan& output, std::span<Spectrum> planes, std::span<Spectrum> sums) const {
        for (std::ptrdiff_t first = 0, known = 0; first < output.box.high[0]; first += batch) {
            std::vector<mosaic::Products> products;
            for (std::ptrdiff_t z = first; z < std::min(first + batch, output.box.high[0]); ++z) {
                for (; known <= z + 2 * reach[0]; ++known) {
                    transform(input, known, planes[known % planes.size()]);
                }
                auto& terms = products.emplace_back(&sums[z - first]).terms;
                for (const Spectrum& weights : weights_) {
                    terms.emplace_back(&planes[(z + terms.size()) % planes.size()], &weights);
                }
            }
            mosaic::correlate(products);
            for (std::ptrdiff_t i = 0; i < std::ssize(products); ++i) {
                store(sums[i], output, first + i);
            }
        }
    }

    /// A sum below the transform's rounding may come out as 0 or less, and must not then be divided by.
    void store(const Spectrum& sum, const VoxelSpan& output, std::ptrdiff_t z) const {
        const float scale = 1 / static_cast<float>(columns_ * rows_);
        const std::ptrdiff_t columns = output.box.size(2);
        float largest = 0;
        for (std::ptrdiff_t y = 0; y < output.box.size(1); ++y) {
            const float* const row = sum.row(y);
#pragma omp simd reduction(max : largest)
            for (std::ptrdiff_t x = 0; x < columns; ++x) {
                largest = largest > row[x] ? largest : row[x];
            }
        }
        for (std::ptrdiff_t y = 0; y < output.box.size(1); ++y) {
            std::transform(sum.row(y), sum.row(y) + columns, output.at<float>(z, y, 0),
                           [scale, least = 1e-7F * largest](float value) { return (value > least ? value : least) * scale; });
        }
    }

    std::ptrdiff_t columns_;
    std::ptrdiff_t rows_;
    std::vector<Spectrum> weights_;
};

}  // namespace

Blur separable_blur(const AxisWeights& weights) {
    return {std::bind_front(apply_separably, weighted_sum_kernel(), weights), reach_of(weights)};
}

Blur blur_by(const Voxels& weights) {
    if (std::ranges::count_if(view_as<const float>(std::span{weights.bytes}), [](float weight) { return weight != 0; }) > most_direct_taps) {
        const auto tiled = std::make_shared<const TiledBlur>(weights);
        return {std::bind_front(&TiledBlur::apply, tiled), tiled->reach, tiled->tile, tiled->scratch_bytes()};
    }
    const auto directly = [weights](const VoxelView& input, const VoxelSpan& output) {
        std::vector<Tap> taps;
        weights.box.for_each([&](const Index3& at) {
            if (const float weight = *weights.view().at<float>(at[0], at[1], at[2]); weight != 0) {
                taps.push_back(tap_at(input, at, weight));
            }
        });
        apply_taps(weighted_sum_kernel(), taps, input, output);
    };
    return {directly, negated(weights.box.low)};
}

}  // namespace fccd::volume
