#include "processing/volume/convolution.h"

#include "processing/core/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/volume/convolution.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::volume::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::ptrdiff_t;

/// The sums of some rows of some vectors, which stay in registers. Each load then serves several rows.
template <typename D, ptrdiff_t Rows, ptrdiff_t Abreast>
struct Patch {
    static constexpr D d{};
    static constexpr auto lanes = static_cast<ptrdiff_t>(hn::MaxLanes(d));
    static constexpr ptrdiff_t columns = Abreast * lanes;

    /// Adds a column of `count` weights, which are `pitch` apart, for inputs that are `stride` apart.
    HWY_INLINE void add(const float* weights, ptrdiff_t pitch, ptrdiff_t count, const float* input,
                        ptrdiff_t stride) {
        for (ptrdiff_t line = 0; line < count + Rows - 1; ++line, input += stride) {
            std::array<hn::Vec<D>, Abreast> values;
#pragma GCC unroll 4
            for (ptrdiff_t k = 0; k < Abreast; ++k) {
                values[k] = hn::LoadU(d, input + k * lanes);
            }
#pragma GCC unroll 4
            for (ptrdiff_t row = 0; row < Rows; ++row) {
                if (line >= row && line - row < count) {
                    const auto weight = hn::Set(d, weights[(line - row) * pitch]);
#pragma GCC unroll 4
                    for (ptrdiff_t k = 0; k < Abreast; ++k) {
                        sums[row * Abreast + k] = hn::MulAdd(values[k], weight, sums[row * Abreast + k]);
                    }
                }
            }
        }
    }

    static void make(const VoxelView& weights, const VoxelView& input, const VoxelSpan& output,
                     const Index3& at) {
        Patch patch{};
        const Box3& box = weights.box;
        for (ptrdiff_t z = box.low[0]; z < box.high[0]; ++z) {
            const float* const plane = weights.at<float>(z, box.low[1], box.low[2]);
            const float* const corner = input.at<float>(at[0] + z, at[1] + box.low[1], at[2] + box.low[2]);
            for (ptrdiff_t x = 0; x < box.size(2); ++x) {
                patch.add(plane + x, box.size(2), box.size(1), corner + x,
                          input.row_stride / ptrdiff_t{sizeof(float)});
            }
        }
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < Rows * Abreast; ++i) {
            hn::StoreU(patch.sums[i], d,
                       output.at<float>(at[0], at[1] + i / Abreast, at[2] + i % Abreast * lanes));
        }
    }

    /// False if the output is smaller than a patch. The last along each side overlap those before them.
    static bool cover(const VoxelView& weights, const VoxelView& input, const VoxelSpan& output) {
        const Box3& box = output.box;
        if (box.size(1) < Rows || box.size(2) < columns) {
            return false;
        }
        for (ptrdiff_t y = box.low[1]; y < box.high[1]; y += Rows) {
            for (ptrdiff_t z = box.low[0]; z < box.high[0]; ++z) {
                for (ptrdiff_t x = box.low[2]; x < box.high[2]; x += columns) {
                    make(weights, input, output,
                         {z, std::min(y, box.high[1] - Rows), std::min(x, box.high[2] - columns)});
                }
            }
        }
        return true;
    }

    std::array<hn::Vec<D>, Rows * Abreast> sums;
};

void sum_patches(const VoxelView& weights, const VoxelView& input, const VoxelSpan& output) {
    using Wide = hn::ScalableTag<float>;
    if (!Patch<Wide, 4, HWY_REGISTERS / 8>::cover(weights, input, output) &&
        !Patch<Wide, 1, 1>::cover(weights, input, output)) {
        Patch<hn::CappedTag<float, 1>, 1, 1>::cover(weights, input, output);
    }
}

}  // namespace
}  // namespace fccd::volume::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::volume {

HWY_EXPORT(sum_patches);

void sum_directly(const Voxels& weights, const VoxelView& input, const VoxelSpan& output) {
    HWY_DYNAMIC_DISPATCH(sum_patches)(weights.view(), input, output);
}

}  // namespace fccd::volume
#endif
