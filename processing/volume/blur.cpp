#include "processing/volume/blur.h"

#include <bit>
#include <map>
#include <mutex>
#include <optional>

#include "processing/core/buffer.h"
#include "processing/mosaic/spectrum.h"
#include "processing/volume/convolution.h"

namespace fccd::volume {
namespace {

using mosaic::Spectrum;

/// With more weights, the FFT is faster.
constexpr std::size_t most_direct_taps = 700;

/// By FFT across y and x, and directly along z, for tiles whose left and right halves, as a pair, fit one
/// size of transform.
class TileBlur {
public:
    TileBlur(const Voxels& weights, std::ptrdiff_t columns, std::ptrdiff_t rows)
        : columns_{columns}, rows_{rows}, weights_{room_for(weights.box.size(0))} {
        const Box3& box = weights.box;
        for (std::ptrdiff_t z = box.low[0]; Spectrum& plane : weights_) {
            plane.transform(weights.view().at<float>(z++, box.low[1], box.low[2]), box.size(2), box.size(1),
                            box.size(2));
        }
    }

    /// Both boxes start at 0.
    void apply(const VoxelView& input, const VoxelSpan& output) const {
        std::vector<Spectrum> planes = room_for(std::ssize(weights_) + batch - 1);
        std::vector<Spectrum> sums = room_for(batch);
        for (std::ptrdiff_t first = 0, known = 0; first < output.box.high[0]; first += batch) {
            std::vector<mosaic::Products> products;
            for (std::ptrdiff_t z = first; z < std::min(first + batch, output.box.high[0]); ++z) {
                for (; known < z + std::ssize(weights_); ++known) {
                    transform(input, known, output.box.size(2) / 2, planes[known % planes.size()]);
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

    /// Planes that are summed together, while their inputs are in the cache.
    static constexpr std::ptrdiff_t batch = 8;

private:
    [[nodiscard]] std::vector<Spectrum> room_for(std::ptrdiff_t planes) const {
        return Spectrum::several(planes, columns_, rows_, /*paired=*/true);
    }

    /// The right half starts `shift` columns after the left.
    static void transform(const VoxelView& voxels, std::ptrdiff_t z, std::ptrdiff_t shift,
                          Spectrum& spectrum) {
        spectrum.transform(voxels.at<float>(z, 0, 0), voxels.box.size(2) - shift, voxels.box.size(1),
                           voxels.row_stride / voxels.sample_stride, voxels.at<float>(z, 0, shift));
    }

    /// A sum below the transform's rounding may come out as 0 or less, and must not then be divided by.
    void store(const Spectrum& sum, const VoxelSpan& output, std::ptrdiff_t z) const {
        const float scale = 1 / static_cast<float>(columns_ * rows_);
        const std::ptrdiff_t shift = output.box.size(2) / 2;
        const std::ptrdiff_t columns = output.box.size(2) - shift;
        float largest = 0;
        for (std::ptrdiff_t y = 0; y < output.box.size(1); ++y) {
            const float* const row = sum.row(y);
#pragma omp simd reduction(max : largest)
            for (std::ptrdiff_t x = 0; x < 2 * columns; ++x) {
                largest = largest > row[x] ? largest : row[x];
            }
        }
        const auto settled = [scale, least = 1e-7F * largest](float value) {
            return (value > least ? value : least) * scale;
        };
        for (std::ptrdiff_t y = 0; y < output.box.size(1); ++y) {
            const float* const row = sum.row(y);
            float* const to = output.at<float>(z, y, 0);
            for (const std::ptrdiff_t half : {0, 1}) {
#pragma omp simd
                for (std::ptrdiff_t x = 0; x < columns; ++x) {
                    to[half * shift + x] = settled(row[2 * x + half]);
                }
            }
        }
    }

    std::ptrdiff_t columns_;
    std::ptrdiff_t rows_;
    std::vector<Spectrum> weights_;
};

/// The tiles lie on a fixed grid, as the rounding depends on them. Those at the volume's end take smaller
/// transforms.
Blur tiled_blur(const Voxels& weights) {
    struct Known {
        std::mutex mutex;
        std::map<std::pair<std::ptrdiff_t, std::ptrdiff_t>, TileBlur> by_size;
    };
    const Index3 reach = negated(weights.box.low);
    const auto side = [&](std::size_t i) {
        return static_cast<std::ptrdiff_t>(std::bit_ceil<std::size_t>(std::max(128L, 2 * reach[i])));
    };
    const Index3 tile{1, side(1), 2 * side(2)};
    const auto size_for = [reach](const Index3& sides) {
        return std::pair{mosaic::fast_size((sides[2] + 1) / 2 + 2 * reach[2]),
                         mosaic::fast_size(sides[1] + 2 * reach[1])};
    };
    const auto apply = [=, known = std::make_shared<Known>()](const VoxelView& input,
                                                              const VoxelSpan& output) {
        Box3 tiles = output.box.cells(tile);
        tiles.high[0] = tiles.low[0] + 1;
        tiles.for_each([&](const Index3& place) {
            Box3 box = Box3::of_cell(place, tile) & output.box;
            box.high[0] = output.box.high[0];
            const auto size = size_for(box.sizes());
            std::unique_lock lock{known->mutex};
            const TileBlur& blur =
                known->by_size.try_emplace(size, weights, size.first, size.second).first->second;
            lock.unlock();
            blur.apply(input.part(box.grown(reach)).moved(negated(box.grown(reach).low)),
                       output.part(box).moved(negated(box.low)));
        });
    };
    // The planes at work, and the weights of both directions in every size that a region may need.
    const auto [columns, rows] = size_for(tile);
    return {apply, reach, tile,
            (16 * weights.box.size(0) + 2 * TileBlur::batch) * 2 * columns * rows * sizeof(float)};
}

/// The three profiles whose product the weights are, if that holds to the precision of floats.
std::optional<AxisWeights> factors_of(const Voxels& weights) {
    const Box3& box = weights.box;
    const auto weight_at = [&](const Index3& at) { return *weights.view().at<float>(at[0], at[1], at[2]); };
    auto sums = per_axis([&](auto i) { return std::vector<double>(box.size(i)); });
    box.for_each([&](const Index3& at) {
        for (std::size_t i = 0; i < 3; ++i) {
            sums[i][at[i] - box.low[i]] += weight_at(at);
        }
    });
    double error = 0;
    box.for_each([&](const Index3& at) {
        const auto shares = per_axis([&](auto i) { return sums[i][at[i] - box.low[i]]; });
        error += std::abs(weight_at(at) - shares[0] * shares[1] * shares[2]);
    });
    return error < 3e-7 ? std::optional{per_axis(
                              [&](auto i) { return std::vector<float>(sums[i].begin(), sums[i].end()); })}
                        : std::nullopt;
}

}  // namespace

Blur separable_blur(const AxisWeights& weights) {
    return {std::bind_front(apply_separably, weighted_sum_kernel(), weights), reach_of(weights)};
}

Blur blur_by(const Voxels& weights) {
    if (const std::optional<AxisWeights> factors = factors_of(weights)) {
        return separable_blur(*factors);
    }
    if (weights.box.voxels() > most_direct_taps) {
        return tiled_blur(weights);
    }
    return {std::bind_front(sum_directly, weights), negated(weights.box.low)};
}

}  // namespace fccd::volume
