#include "processing/xpcs/strip_kernel.h"

#include <array>
#include <utility>

#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/xpcs/strip_kernel.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::xpcs::strip::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using Times = std::span<const std::uint32_t>;

constexpr hn::CappedTag<double, pixels> d;
constexpr size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;

HWY_INLINE void add_to(double* sum, Vector term) {
    hn::Store(hn::Add(hn::Load(d, sum), term), d, sum);
}

HWY_INLINE void copy_rows(const double* from, size_t rows, double* to) {
    for (size_t i = 0; i < rows * pixels; i += lanes) {
        hn::Store(hn::Load(d, from + i), d, to + i);
    }
}

HWY_INLINE void prefetch_rows(const double* first, size_t rows) {
    for (size_t row = 0; row < rows; ++row) {
        hwy::Prefetch(first + row * pixels);
    }
}

/// Only the bins at `times` are not zero, so a sparse strip costs next to nothing.
template <size_t Lags>
HWY_INLINE void multiply(const double* bins, Times times, size_t first_lag, double* sums) {
    for (size_t lane = 0; lane < pixels; lane += lanes) {
        std::array<Vector, Lags> sum;
        for (size_t k = 0; k < Lags; ++k) {
            sum[k] = hn::Load(d, sums + k * pixels + lane);
        }
        for (const size_t time : times) {
            const double* const row = bins + time * pixels + lane;
            const Vector now = hn::Load(d, row);
            for (size_t k = 0; k < Lags; ++k) {
                sum[k] = hn::MulAdd(now, hn::Load(d, row - (first_lag + k) * pixels), sum[k]);
            }
        }
        for (size_t k = 0; k < Lags; ++k) {
            hn::Store(sum[k], d, sums + k * pixels + lane);
        }
    }
}

HWY_INLINE void multiply_all(const Level& level, const double* bins, Times times, double* sums) {
    size_t k = 0;
    for (; k + 8 <= level.lags; k += 8) {
        multiply<8>(bins, times, level.first_lag + k, sums + k * pixels);
    }
    for (; k + 4 <= level.lags; k += 4) {
        multiply<4>(bins, times, level.first_lag + k, sums + k * pixels);
    }
    for (; k < level.lags; ++k) {
        multiply<1>(bins, times, level.first_lag + k, sums + k * pixels);
    }
}

HWY_INLINE void correct(std::span<const Correction> corrections, const double* bins, double* sums) {
    for (const Correction& correction : corrections) {
        const double* const row = bins + correction.time * static_cast<std::ptrdiff_t>(pixels);
        for (size_t lane = 0; lane < pixels; lane += lanes) {
            add_to(sums + correction.lag * pixels + lane,
                   hn::Mul(hn::Set(d, correction.weight), hn::Load(d, row + lane)));
        }
    }
}

/// Adds the bins in pairs, and returns how many of the `coarser_count` sums may not be zero.
HWY_INLINE size_t fold(const double* bins, Times times, size_t carried, size_t coarser_count, double* coarser,
                       std::uint32_t* coarser_times) {
    size_t count = 0;
    for (; 2 * count < carried; ++count) {
        coarser_times[count] = static_cast<std::uint32_t>(count);
    }
    size_t previous = count - 1;
    for (const size_t time : times) {
        const size_t pair = (time + carried) / 2;
        coarser_times[count] = static_cast<std::uint32_t>(pair);
        count += pair != std::exchange(previous, pair) ? 1 : 0;
    }
    count -= previous == coarser_count ? 1 : 0;  // a last bin that still lacks its partner
    const double* const first = bins - carried * pixels;
    for (const size_t pair : Times{coarser_times, count}) {
        for (size_t lane = 0; lane < pixels; lane += lanes) {
            const double* const row = first + 2 * pair * pixels + lane;
            hn::Store(hn::Add(hn::Load(d, row), hn::Load(d, row + pixels)), d,
                      coarser + pair * pixels + lane);
        }
    }
    return count;
}

HWY_INLINE void move_to_total(double* bins, Times times, double* total) {
    for (size_t lane = 0; lane < pixels; lane += lanes) {
        Vector sum = hn::Load(d, total + lane);
        for (const size_t time : times) {
            sum = hn::Add(sum, hn::Load(d, bins + time * pixels + lane));
            hn::Store(hn::Zero(d), d, bins + time * pixels + lane);
        }
        hn::Store(sum, d, total + lane);
    }
}

void advance_strip(const Block& block, size_t strip, std::span<const Event> events) {
    const size_t history = block.history;
    double* bins = block.bins + history * pixels;
    double* coarser = block.coarser_bins + history * pixels;
    std::uint32_t* times = block.times;
    std::uint32_t* coarser_times = block.coarser_times;

    size_t count = 0;
    size_t previous = SIZE_MAX;
    const double* const scale = block.scale.data();
    for (const Event event : events) {
        const size_t time = event.place >> place_bits;
        bins[time * pixels + event.place % pixels] += event.value * scale[time];
        times[count] = static_cast<std::uint32_t>(time);
        count += time != std::exchange(previous, time) ? 1 : 0;
    }

    for (size_t i = 0; i < block.levels.size() && block.levels[i].new_bins > 0; ++i) {
        const Level& level = block.levels[i];
        double* const latest = level.state + strip * level.state_rows(history) * pixels;
        double* const total = latest + history * pixels;
        const Times filled{times, count};
        prefetch_rows(latest + level.state_rows(history) * pixels,
                      level.state_rows(history));  // the next strip's
        copy_rows(latest, history, bins - history * pixels);
        multiply_all(level, bins, filled, total + pixels);
        correct(level.future_corrections, bins, total + (1 + level.lags) * pixels);
        if (level.past != nullptr) {
            correct(level.past_corrections, bins, level.past + strip * level.lags * pixels);
        }
        if (i + 1 < block.levels.size()) {
            count = fold(bins, filled, level.carried, block.levels[i + 1].new_bins, coarser, coarser_times);
        }
        copy_rows(bins + level.new_bins * pixels - history * pixels, history, latest);
        move_to_total(bins, filled, total);
        std::swap(bins, coarser);
        std::swap(times, coarser_times);
    }
}

/// What the subtraction of sums that are not whole numbers leaves of a true zero.
HWY_INLINE Vector without_residue(Vector difference, Vector whole) {
    return hn::IfThenElseZero(hn::Gt(hn::Abs(difference), hn::Mul(hn::Abs(whole), hn::Set(d, 1e-13))),
                              difference);
}

HWY_INLINE void add_level(const Level& level, size_t history, size_t strip, size_t lane, Vector flat,
                          double* sums) {
    const double* const total_row =
        level.state + (strip * level.state_rows(history) + history) * pixels + lane;
    const Vector full = hn::Set(d, level.full);
    const Vector whole = hn::Mul(full, hn::Load(d, total_row));
    const Vector one = hn::IfThenElseZero(hn::Gt(flat, hn::Zero(d)), hn::Set(d, 1));
    Vector tail = hn::Zero(d);
    for (size_t k = 1; k < level.first_lag; ++k) {
        tail = hn::Add(tail, hn::Load(d, total_row - k * pixels));
    }
    for (size_t k = 0; k < level.pairs.size(); ++k, sums += sum_count * pixels) {
        tail = hn::Add(tail, hn::Load(d, total_row - (level.first_lag + k) * pixels));
        Vector before = hn::NegMulAdd(full, tail, whole);
        if (level.past != nullptr) {
            before = hn::Sub(before, hn::Load(d, level.past + (strip * level.lags + k) * pixels + lane));
        }
        before = without_residue(before, whole);
        const Vector after =
            without_residue(hn::Sub(whole, hn::Load(d, total_row + (1 + level.lags + k) * pixels)), whole);
        const Vector product = hn::Load(d, total_row + (1 + k) * pixels);
        const Vector both = hn::Mul(before, after);
        const Vector own_g2 = hn::IfThenElseZero(hn::Ne(both, hn::Zero(d)),
                                                 hn::Div(hn::Mul(product, hn::Set(d, level.pairs[k])), both));
        const Vector over = hn::Sub(own_g2, one);
        add_to(sums + products * pixels, hn::Mul(product, hn::Mul(flat, flat)));
        add_to(sums + past * pixels, hn::Mul(before, flat));
        add_to(sums + future * pixels, hn::Mul(after, flat));
        add_to(sums + excess * pixels, over);
        add_to(sums + excess_squared * pixels, hn::Mul(over, over));
    }
}

void add_strip(const Block& block, size_t strip, const double* flat, double* sums) {
    for (const Level& level : block.levels) {
        for (size_t lane = 0; lane < pixels; lane += lanes) {
            add_level(level, block.history, strip, lane, hn::Load(d, flat + lane), sums + lane);
        }
        sums += level.pairs.size() * sum_count * pixels;
    }
}

}  // namespace
}  // namespace fccd::xpcs::strip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::xpcs::strip {

HWY_EXPORT(advance_strip);
HWY_EXPORT(add_strip);

void advance(const Block& block, std::size_t strip, std::span<const Event> events) {
    HWY_DYNAMIC_DISPATCH(advance_strip)(block, strip, events);
}

void add_to_sums(const Block& block, std::size_t strip, const double* flat, double* sums) {
    HWY_DYNAMIC_DISPATCH(add_strip)(block, strip, flat, sums);
}

}  // namespace fccd::xpcs::strip
#endif
