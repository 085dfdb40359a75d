#include "processing/laue/kernels.h"

#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/laue/kernels.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::laue::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

constexpr hn::CappedTag<float, Directions::padding> wide;
constexpr hn::CappedTag<float, 1> single;
constexpr size_t lanes = hn::MaxLanes(wide);

/// Calls `step` with a tag and a place: for whole vectors, and then for each value that is left.
template <typename Step>
HWY_INLINE void for_each_vector(size_t count, Step step) {
    size_t i = 0;
    for (; i + lanes <= count; i += lanes) {
        step(wide, i);
    }
    for (; i < count; ++i) {
        step(single, i);
    }
}

void mask_values(float* values, size_t count, float low, float high) {
    for_each_vector(count, [=](auto d, size_t i) HWY_ATTR {
        const auto value = hn::LoadU(d, values + i);
        const auto valid = hn::And(hn::Ge(value, hn::Set(d, low)), hn::Le(value, hn::Set(d, high)));
        if (!hn::AllTrue(d, valid)) {
            hn::StoreU(hn::IfThenElse(valid, value, hn::NaN(d)), d, values + i);
        }
    });
}

void accumulate_row(const float* values, size_t count, float* sums, float* counts) {
    for_each_vector(count, [=](auto d, size_t i) HWY_ATTR {
        const auto value = hn::LoadU(d, values + i);
        const auto invalid = hn::IsNaN(value);
        hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::IfThenZeroElse(invalid, value)), d, sums + i);
        hn::StoreU(hn::Add(hn::LoadU(d, counts + i), hn::IfThenZeroElse(invalid, hn::Set(d, 1))), d,
                   counts + i);
    });
}

size_t find_in_row(const float* values, size_t count, const float* first, const float* second, float share,
                   float threshold, std::uint32_t* places) {
    size_t found = 0;
    for_each_vector(count, [=, &found](auto d, size_t i) HWY_ATTR {
        const auto base = hn::LoadU(d, first + i);
        const auto level = hn::MulAdd(hn::Sub(hn::LoadU(d, second + i), base), hn::Set(d, share), base);
        const auto above = hn::Gt(hn::Sub(hn::LoadU(d, values + i), level), hn::Set(d, threshold));
        if (!hn::AllFalse(d, above)) {
            const hn::RebindToUnsigned<decltype(d)> du;
            found += hn::CompressBlendedStore(hn::Iota(du, i), hn::RebindMask(du, above), du, places + found);
        }
    });
    return found;
}

size_t count_votes(const AxisGrid& grid, const float* rotation, const Directions& directions, float cosine) {
    using Vector = hn::Vec<decltype(wide)>;
    const hn::RebindToSigned<decltype(wide)> di;
    const auto half = hn::Set(wide, AxisGrid::side / 2.0F);
    const auto last = hn::Set(di, AxisGrid::side - 1);
    const auto side = hn::Set(di, AxisGrid::side);
    size_t votes = 0;
    for (size_t i = 0; i < directions.x.size(); i += lanes) {
        const auto turned = [&](const float* row) HWY_ATTR {
            return hn::MulAdd(hn::Set(wide, row[0]), hn::LoadU(wide, &directions.x[i]),
                              hn::MulAdd(hn::Set(wide, row[1]), hn::LoadU(wide, &directions.y[i]),
                                         hn::Mul(hn::Set(wide, row[2]), hn::LoadU(wide, &directions.z[i]))));
        };
        const Vector x = turned(rotation);
        const Vector y = turned(rotation + 3);
        const Vector z = turned(rotation + 6);
        const auto x_leads = hn::Ge(hn::Abs(x), hn::Max(hn::Abs(y), hn::Abs(z)));
        const auto y_leads = hn::Ge(hn::Abs(y), hn::Abs(z));
        const auto by_face = [&](Vector for_x, Vector for_y, Vector for_z) HWY_ATTR {
            return hn::IfThenElse(x_leads, for_x, hn::IfThenElse(y_leads, for_y, for_z));
        };
        const Vector scale = hn::Div(half, hn::Add(by_face(x, y, z), hn::Set(wide, 1e-20F)));  // padding is 0
        const auto cell_of = [&](Vector component) HWY_ATTR {
            return hn::Clamp(hn::ConvertTo(di, hn::MulAdd(component, scale, half)), hn::Zero(di), last);
        };
        const auto face = hn::ConvertTo(di, by_face(hn::Zero(wide), hn::Set(wide, 1), hn::Set(wide, 2)));
        const auto cell =
            hn::MulAdd(hn::MulAdd(face, side, cell_of(by_face(y, z, x))), side, cell_of(by_face(z, x, y)));
        const auto axis = hn::GatherIndex(di, grid.cells.data(), cell);
        const Vector dot =
            hn::MulAdd(x, hn::GatherIndex(wide, grid.axes.x.data(), axis),
                       hn::MulAdd(y, hn::GatherIndex(wide, grid.axes.y.data(), axis),
                                  hn::Mul(z, hn::GatherIndex(wide, grid.axes.z.data(), axis))));
        votes += hn::CountTrue(wide, hn::Ge(hn::Abs(dot), hn::Set(wide, cosine)));
    }
    return votes;
}

}  // namespace
}  // namespace fccd::laue::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::laue::kernels {

HWY_EXPORT(mask_values);
HWY_EXPORT(accumulate_row);
HWY_EXPORT(find_in_row);
HWY_EXPORT(count_votes);

void mask_outside(std::span<float> values, float low, float high) {
    HWY_DYNAMIC_DISPATCH(mask_values)(values.data(), values.size(), low, high);
}

void accumulate(std::span<const float> values, std::span<float> sums, std::span<float> counts) {
    HWY_DYNAMIC_DISPATCH(accumulate_row)(values.data(), values.size(), sums.data(), counts.data());
}

std::size_t find_above(std::span<const float> values, std::span<const float> first,
                       std::span<const float> second, float share, float threshold,
                       std::span<std::uint32_t> places) {
    return HWY_DYNAMIC_DISPATCH(find_in_row)(values.data(), values.size(), first.data(), second.data(), share,
                                             threshold, places.data());
}

std::size_t count_near(const AxisGrid& grid, const std::array<float, 9>& rotation,
                       const Directions& directions, float cosine) {
    return HWY_DYNAMIC_DISPATCH(count_votes)(grid, rotation.data(), directions, cosine);
}

}  // namespace fccd::laue::kernels
#endif
