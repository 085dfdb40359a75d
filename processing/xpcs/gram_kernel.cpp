#include "processing/xpcs/gram_kernel.h"

#include <array>

#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/xpcs/gram_kernel.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::xpcs::gram::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

constexpr hn::CappedTag<float, 16> d;
constexpr size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;
/// Twice as many sums as this fill half of the registers.
constexpr size_t tile_rows = lanes == 16 ? 8 : 4;

HWY_INLINE void add_tile(Panel rows, Panel columns, size_t pixels, size_t row, size_t column, float* square) {
    std::array<Vector, 2 * tile_rows> sums;
    sums.fill(hn::Zero(d));
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
        const Vector left = hn::Load(d, columns.values + pixel * panel_times + column);
        const Vector right = hn::Load(d, columns.values + pixel * panel_times + column + lanes);
        for (size_t i = 0; i < tile_rows; ++i) {
            const Vector value = hn::Set(d, rows.values[pixel * panel_times + row + i]);
            sums[2 * i] = hn::MulAdd(value, left, sums[2 * i]);
            sums[2 * i + 1] = hn::MulAdd(value, right, sums[2 * i + 1]);
        }
    }
    for (size_t i = 0; i < sums.size(); ++i) {
        const size_t across = column + i % 2 * lanes;
        float* const target = square + (row + i / 2) * panel_times + across;
        const Vector scale =
            hn::Mul(hn::Set(d, rows.scale[row + i / 2]), hn::LoadU(d, columns.scale + across));
        hn::Store(hn::MulAdd(sums[i], scale, hn::Load(d, target)), d, target);
    }
}

void add_square(Panel rows, Panel columns, size_t pixels, float* square) {
    for (size_t column = 0; column < panel_times; column += 2 * lanes) {
        for (size_t row = 0; row < panel_times; row += tile_rows) {
            add_tile(rows, columns, pixels, row, column, square);
        }
    }
}

}  // namespace
}  // namespace fccd::xpcs::gram::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::xpcs::gram {

HWY_EXPORT(add_square);

void add_products(Panel rows, Panel columns, std::size_t pixels, float* square) {
    HWY_DYNAMIC_DISPATCH(add_square)(rows, columns, pixels, square);
}

}  // namespace fccd::xpcs::gram
#endif
