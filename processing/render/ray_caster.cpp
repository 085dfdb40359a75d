#include "processing/render/ray_caster.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "processing/core/parallel.h"

#include "processing/core/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/render/ray_caster.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::render::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, TileArea::pixels> d;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr hn::RebindToUnsigned<decltype(d)> du;
using Floats = hn::Vec<decltype(d)>;
using Ints = hn::Vec<decltype(di)>;
using Mask = hn::Mask<decltype(d)>;

constexpr std::size_t lanes = hn::MaxLanes(d);
/// Samples along each ray that are fetched together, and that are shaded together.
constexpr std::size_t batch = 16;
constexpr std::size_t group = HWY_REGISTERS / 8;
using Samples = std::array<Floats, batch>;

/// What lies behind this much opacity changes no colour by more than 2e-5.
constexpr float opaque = 1 - 2e-5F;

HWY_INLINE Floats all(double value) {
    return hn::Set(d, static_cast<float>(value));
}

HWY_INLINE Floats mix(Floats from, Floats to, Floats share) {
    return hn::MulAdd(hn::Sub(to, from), share, from);
}

/// A voxel and the next along x, which one load brings.
template <typename Voxel>
using Pair = std::conditional_t<std::is_same_v<Voxel, float>, std::uint64_t, std::uint32_t>;

HWY_INLINE Floats along_x(const Pair<std::uint16_t>* pairs, Floats share) {
    const auto both = hn::LoadU(du, pairs);
    return mix(hn::ConvertTo(d, hn::BitCast(di, hn::And(both, hn::Set(du, 0xFFFF)))),
               hn::ConvertTo(d, hn::BitCast(di, hn::ShiftRight<16>(both))), share);
}

HWY_INLINE Floats along_x(const Pair<float>* pairs, Floats share) {
    Floats left;
    Floats right;
    hn::LoadInterleaved2(d, reinterpret_cast<const float*>(pairs), left, right);
    return mix(left, right, share);
}

/// The rays of some pixels within one brick.
class Rays {
public:
    Rays(const Box3& box, const Camera& camera) : camera_{camera} {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const auto first = static_cast<float>(box.low[axis]);
            const auto last = static_cast<float>(box.high[axis]);
            // The outer half of an edge voxel has that voxel's value.
            axes_[axis] = {.low = box.low[axis] == 0 ? -0.5F : first,
                           .high = box.high[axis] == camera.shape[axis] ? last - 0.5F : last,
                           .first = first,
                           .last_cell = last - first - 1,
                           .step = static_cast<float>(camera.per_sample[axis])};
        }
        row_ = static_cast<int>(box.size(2) + 1);
        plane_ = row_ * static_cast<int>(box.size(1) + 1);
    }

    /// Returns how many samples the longest of them needs.
    HWY_INLINE std::size_t aim(Floats column, Floats row) {
        Floats enter = hn::Zero(d);
        Floats leave = all(1e9);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const Axis& along = axes_[axis];
            start_[axis] = hn::MulAdd(column, all(camera_.per_column[axis]),
                                      hn::MulAdd(row, all(camera_.per_row[axis]), all(camera_.origin[axis])));
            // Wide by more than a place is rounded, so that `sample` alone decides which brick has it.
            const float slack = 1e-3F + along.high * 2e-7F;
            const Floats per_voxel = all(1 / (std::abs(along.step) < 1e-20F ? 1e-20F : along.step));
            const Floats low = hn::Mul(hn::Sub(all(along.low - slack), start_[axis]), per_voxel);
            const Floats high = hn::Mul(hn::Sub(all(along.high + slack), start_[axis]), per_voxel);
            enter = hn::Max(enter, hn::Min(low, high));
            leave = hn::Min(leave, hn::Max(low, high));
        }
        number_ = hn::Ceil(hn::Min(hn::Mul(enter, all(1 - 1e-6)), all(2e9)));
        const Floats count = hn::Sub(hn::Floor(hn::Mul(leave, all(1 + 1e-6))), number_);
        return static_cast<std::size_t>(std::max(hn::ReduceMax(d, count), -1.0F) + 1);
    }

    /// The next samples of each ray, with NaN for those that are not this brick's, and up to a whole group.
    /// Plain loads, in a loop of their own, fetch the voxels several times as fast as gather instructions do.
    template <typename Voxel>
    HWY_INLINE void sample(const Voxel* voxels, std::size_t steps, Samples& values) {
        HWY_ALIGN std::array<std::uint32_t, batch * lanes> cells;
        HWY_ALIGN std::array<std::array<Pair<Voxel>, batch * lanes + 16>, 4> corners;
        std::array<std::array<Floats, 3>, batch> shares;
        const std::array<const Voxel*, 4> rows{voxels, voxels + row_, voxels + plane_,
                                               voxels + plane_ + row_};
        for (std::size_t step = 0; step < steps; ++step) {
            hn::Store(hn::BitCast(du, locate(shares[step])), du, &cells[step * lanes]);
        }

#pragma GCC unroll 8
        for (std::size_t i = 0; i < steps * lanes; ++i) {
            const std::size_t cell = cells[i];
            for (std::size_t corner = 0; corner < 4; ++corner) {
                std::memcpy(&corners[corner][i], rows[corner] + cell, sizeof(Pair<Voxel>));
            }
        }
        for (std::size_t step = 0; step < steps; ++step) {
            const auto& [z, y, x] = shares[step];
            const std::size_t i = step * lanes;
            values[step] = mix(mix(along_x(&corners[0][i], x), along_x(&corners[1][i], x), y),
                               mix(along_x(&corners[2][i], x), along_x(&corners[3][i], x), y), z);
        }
        for (std::size_t step = steps; step % group != 0; ++step) {
            values[step] = hn::NaN(d);
        }
    }

private:
    struct Axis {
        float low;
        float high;
        float first;
        float last_cell;
        float step;
    };

    /// Moves on by a sample. Gives the voxel before it, and how far it lies towards the next along each axis.
    HWY_INLINE Ints locate(std::array<Floats, 3>& share) {
        Mask inside = hn::FirstN(d, hn::Lanes(d));
        std::array<Floats, 3> cell;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const Axis& along = axes_[axis];
            const Floats place = hn::MulAdd(number_, all(along.step), start_[axis]);
            inside = hn::MaskedLt(hn::MaskedGe(inside, place, all(along.low)), place, all(along.high));
            const Floats local = hn::Max(hn::Sub(place, all(along.first)), hn::Zero(d));
            cell[axis] = hn::Min(hn::Floor(local), all(along.last_cell));
            share[axis] = hn::Sub(local, cell[axis]);
        }
        number_ = hn::Add(number_, all(1));
        share[0] = hn::IfThenElse(inside, share[0], hn::NaN(d));
        return hn::ConvertInRangeTo(
            di, hn::MulAdd(cell[0], all(plane_), hn::MulAdd(cell[1], all(row_), cell[2])));
    }

    std::array<Floats, 3> start_{};
    Floats number_{};
    const Camera& camera_;
    std::array<Axis, 3> axes_{};
    int row_;
    int plane_;
};

/// Keeps the greatest sample.
struct Maximum {
    [[nodiscard]] static bool can_change(const float* gathered, float greatest) {
        return !hn::AllTrue(d, hn::Ge(hn::LoadU(d, gathered), all(greatest)));
    }

    static HWY_INLINE void gather(const Samples& values, std::size_t steps, float* gathered) {
        Floats most = hn::LoadU(d, gathered);
        for (const Floats value : std::span{values}.first(steps)) {
            most = hn::IfThenElse(hn::Gt(value, most), value, most);
        }
        hn::StoreU(most, d, gathered);
    }
};

/// Gathers light front to back. The transfer function is evaluated exactly, from tables that are vectors.
class Light {
public:
    Light(const Shading& shading, const Camera& camera)
        : first_{shading.transfer.points.front()},
          power_{static_cast<float>(camera.step_length / shading.opacity_length)} {
        const std::vector<Transfer::Point>& points = shading.transfer.points;
        for (std::size_t i = 0; i + 1 < points.size(); ++i) {
            const std::size_t lane = i % lanes;
            Ramps& ramps = tables_.at(i / lanes);
            count_ = i / lanes + 1;
            ramps.count = lane + 1;
            ramps.start[lane] = points[i].value;
            ramps.per_value[lane] = 1 / (points[i + 1].value - points[i].value);
            for (std::size_t plane = 0; plane < 4; ++plane) {
                ramps.base[plane][lane] = points[i].look[plane] - points[i - lane].look[plane];
                ramps.rise[plane][lane] = points[i + 1].look[plane] - points[i].look[plane];
            }
        }
        for (std::size_t i = 0; i < points.size() && points[i].look[3] == 0; ++i) {
            clear_up_to = points[i].value;
        }
        expand_power(
            std::ranges::max(points, {}, [](const Transfer::Point& point) { return point.look[3]; }).look[3]);
    }

    [[nodiscard]] static bool can_change(const float* gathered, float /*greatest*/) {
        return !hn::AllTrue(d, hn::Ge(hn::LoadU(d, gathered + 3 * TileArea::pixels), all(opaque)));
    }

    HWY_INLINE void gather(const Samples& values, std::size_t steps, float* gathered) const {
        Look sum;
        for (std::size_t plane = 0; plane < 4; ++plane) {
            sum[plane] = hn::LoadU(d, gathered + plane * TileArea::pixels);
        }
        for (std::size_t step = 0; step < steps; step += group) {
            std::array<Mask, group> seen;
            Mask any = hn::MaskFalse(d);
            for (std::size_t i = 0; i < group; ++i) {
                seen[i] = hn::Gt(values[step + i], all(clear_up_to));
                any = hn::Or(any, seen[i]);
            }
            if (hn::AllFalse(d, any)) {
                continue;
            }
            const std::array<Look, group> looks = looks_of(&values[step]);
#pragma GCC unroll 4
            for (std::size_t i = 0; i < group; ++i) {
                const Floats opacity = opacity_of_step(hn::IfThenElseZero(seen[i], looks[i][3]));
                const Floats weight = hn::NegMulAdd(sum[3], opacity, opacity);
                for (std::size_t plane = 0; plane < 3; ++plane) {
                    sum[plane] = hn::MulAdd(weight, looks[i][plane], sum[plane]);
                }
                sum[3] = hn::Add(sum[3], weight);
            }
        }
        for (std::size_t plane = 0; plane < 4; ++plane) {
            hn::StoreU(sum[plane], d, gathered + plane * TileArea::pixels);
        }
    }

    float clear_up_to = -INFINITY;

private:
    /// Adjacent ramps, one to a lane. They add nothing below the first, and are flat above the last.
    struct Ramps {
        using Lanes = std::array<float, lanes>;

        std::size_t count;
        Lanes start;
        Lanes per_value;
        std::array<Lanes, 4> base;
        std::array<Lanes, 4> rise;
    };

    using Look = std::array<Floats, 4>;

    /// Of a group. A NaN looks as the lowest values do.
    [[nodiscard]] HWY_INLINE std::array<Look, group> looks_of(const Floats* values) const {
        std::array<Look, group> looks;
        std::array<Floats, group> known;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < group; ++i) {
            looks[i] = {all(first_.look[0]), all(first_.look[1]), all(first_.look[2]), all(first_.look[3])};
            known[i] = hn::IfThenElse(hn::IsNaN(values[i]), all(first_.value), values[i]);
        }
        for (const Ramps& ramps : std::span{tables_}.first(count_)) {
            std::array<Ints, group> passed{};
            for (std::size_t lane = 1; lane < ramps.count; ++lane) {
#pragma GCC unroll 4
                for (std::size_t i = 0; i < group; ++i) {
                    const auto beyond = hn::RebindMask(di, hn::Ge(known[i], all(ramps.start[lane])));
                    passed[i] = hn::IfThenElse(beyond, hn::Set(di, static_cast<int>(lane)), passed[i]);
                }
            }
#pragma GCC unroll 4
            for (std::size_t i = 0; i < group; ++i) {
                const auto own =
                    [lane = hn::IndicesFromVec(d, passed[i])](const Ramps::Lanes& table)
                        HWY_ATTR { return hn::TableLookupLanes(hn::LoadU(d, table.data()), lane); };
                const Floats share = hn::Clamp(
                    hn::Mul(hn::Sub(known[i], own(ramps.start)), own(ramps.per_value)), hn::Zero(d), all(1));
#pragma GCC unroll 4
                for (std::size_t plane = 0; plane < 4; ++plane) {
                    looks[i][plane] = hn::Add(
                        looks[i][plane], hn::MulAdd(share, own(ramps.rise[plane]), own(ramps.base[plane])));
                }
            }
        }
        return looks;
    }

    /// 1 - (1 - a)^power as a binomial series, if a few terms are enough for opacities up to `most`.
    void expand_power(double most) {
        double factor = power_;
        double reach = most;
        for (std::size_t term = 1; term <= series_.size(); ++term) {
            series_.at(term - 1) = static_cast<float>(factor);
            factor *= (static_cast<double>(term) - power_) / static_cast<double>(term + 1);
            reach *= most;
            if (std::abs(factor) * reach <= 1e-6 * most) {
                terms_ = term;
                return;
            }
        }
    }

    [[nodiscard]] HWY_INLINE Floats opacity_of_step(Floats opacity) const {
        if (terms_ > 0) {
            Floats sum = all(series_[terms_ - 1]);
            for (std::size_t term = terms_ - 1; term-- > 0;) {
                sum = hn::MulAdd(sum, opacity, all(series_[term]));
            }
            return hn::Mul(sum, opacity);
        }
        const Floats through = hn::Max(hn::Sub(all(1), opacity), all(1e-30));
        return hn::Sub(all(1), hn::Exp(d, hn::Mul(hn::Log(d, through), all(power_))));
    }

    Transfer::Point first_;
    float power_;
    std::array<Ramps, Transfer::most_points / lanes> tables_{};
    std::size_t count_ = 0;
    std::array<float, 12> series_{};
    std::size_t terms_ = 0;
};

template <typename Gatherer, typename Voxel>
void cast_tiles(const Brick& brick, const Voxel* voxels, const Camera& camera, const Gatherer& gatherer,
                const TileArea& tiles, Canvas& canvas) {
    Rays rays{brick.box, camera};
    for (std::size_t row = tiles.top; row < tiles.bottom; ++row) {
        for (std::size_t column = tiles.left; column < tiles.right; ++column) {
            for (std::size_t first = 0; first < TileArea::pixels; first += hn::Lanes(d)) {
                float* gathered = &canvas.values[canvas.offset_of(column, row) + first];
                if (!Gatherer::can_change(gathered, brick.greatest)) {
                    continue;
                }
                const Floats pixel = hn::Iota(d, static_cast<float>(first));
                const Floats down = hn::Floor(hn::Mul(pixel, all(1.0 / TileArea::side)));
                const Floats across = hn::NegMulAdd(down, all(TileArea::side), pixel);
                const std::size_t samples =
                    rays.aim(hn::Add(across, all(static_cast<double>(column * TileArea::side))),
                             hn::Add(down, all(static_cast<double>(row * TileArea::side))));
                for (std::size_t done = 0; done < samples; done += batch) {
                    Samples values;
                    rays.sample(voxels, std::min(samples - done, batch), values);
                    gatherer.gather(values, std::min(samples - done, batch), gathered);
                }
            }
        }
    }
}

template <typename Gatherer>
void cast_with(const Brick& brick, const Camera& camera, const Gatherer& gatherer, const TileArea& tiles,
               Canvas& canvas) {
    if (const std::span bytes{brick.voxels.bytes}; brick.voxels.type == SampleType::u16) {
        cast_tiles(brick, view_as<const std::uint16_t>(bytes).data(), camera, gatherer, tiles, canvas);
    } else {
        cast_tiles(brick, view_as<const float>(bytes).data(), camera, gatherer, tiles, canvas);
    }
}

void cast_brick(const Brick& brick, const Camera& camera, const Shading& shading, const TileArea& tiles,
                Canvas& canvas) {
    if (shading.maximum) {
        cast_with(brick, camera, Maximum{}, tiles, canvas);
    } else if (const Light light{shading, camera}; brick.greatest > light.clear_up_to) {
        cast_with(brick, camera, light, tiles, canvas);
    }
}

}  // namespace
}  // namespace fccd::render::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::render {

HWY_EXPORT(cast_brick);

Canvas cast_rays(const Block& block, const Camera& camera, const Shading& shading, std::size_t threads,
                 const StopFlag* stop) {
    Canvas canvas = Canvas::clear(TileArea::under(block.box(), camera), shading.maximum);
    std::vector<std::pair<const Brick*, TileArea>> bricks;
    for (const Index3& cell : camera.front_to_back(block.cells())) {
        const Brick& brick = block.brick_at(cell);
        bricks.emplace_back(&brick, TileArea::under(brick.box, camera));
    }
    // Threads take bands of the picture. Few and tall ones fetch each brick less often.
    const std::size_t bands = threads > 1 ? 4 * threads : 1;
    const TileArea& all = canvas.area;
    for_each_parallel(bands, threads, [&](std::size_t turn) {
        // From the middle outwards, so that the quickest come last.
        const std::size_t number = turn % 2 == 0 ? bands / 2 + turn / 2 : bands / 2 - 1 - turn / 2;
        const auto edge = [&](std::size_t band) { return all.top + (all.bottom - all.top) * band / bands; };
        const TileArea band{all.left, edge(number), all.right, edge(number + 1)};
        for (const auto& [brick, tiles] : bricks) {
            if (const TileArea part = tiles.within(band); !part.empty() && (stop == nullptr || !*stop)) {
                HWY_DYNAMIC_DISPATCH(cast_brick)(*brick, camera, shading, part, canvas);
            }
        }
    });
    return canvas;
}

}  // namespace fccd::render
#endif
