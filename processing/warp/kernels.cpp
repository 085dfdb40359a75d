#include "processing/warp/kernels.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "processing/core/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/warp/kernels.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::warp::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int32_t;
using std::int64_t;

constexpr hn::CappedTag<float, 16> df;
constexpr hn::RebindToSigned<decltype(df)> di;
constexpr auto lanes = static_cast<int32_t>(hn::MaxLanes(df));
using Reals = hn::Vec<decltype(df)>;
using Wholes = hn::Vec<decltype(di)>;
using Mask = hn::Mask<decltype(di)>;

/// Positions are fixed-point numbers, counted from their patch's base.
constexpr int fraction_bits = 12;
constexpr int32_t one = 1 << fraction_bits;
constexpr int32_t farthest = 1 << 30;

/// One coordinate, down a few columns of a patch.
class Columns {
public:
    HWY_INLINE Columns(const Biquadratic& axis, Reals u)
        : constant_{along(axis, 0, u)}, linear_{along(axis, 3, u)}, square_{along(axis, 6, u)} {}

    [[nodiscard]] HWY_INLINE Reals at(Reals v) const {
        return hn::Add(constant_, hn::Mul(v, hn::Add(linear_, hn::Mul(v, square_))));
    }

private:
    static HWY_INLINE Reals along(const Biquadratic& axis, std::size_t first, Reals u) {
        const auto factor = [&](std::size_t i)
                                HWY_ATTR { return hn::Set(df, axis.factors[first + i] * one); };
        return hn::Add(factor(0), hn::Mul(u, hn::Add(factor(1), hn::Mul(u, factor(2)))));
    }

    Reals constant_;
    Reals linear_;
    Reals square_;
};

HWY_INLINE Wholes to_fixed(Reals position, bool nearest) {
    const Reals limit = hn::Set(df, static_cast<float>(farthest));
    const Wholes fixed = hn::NearestInt(hn::Clamp(position, hn::Neg(limit), limit));
    return nearest ? hn::And(hn::Add(fixed, hn::Set(di, one / 2)), hn::Set(di, -one)) : fixed;
}

/// Lanes beyond the last column repeat it.
HWY_INLINE Reals u_from(int32_t column, const Patch& patch, const Box& pixels) {
    return hn::ConvertTo(df, hn::Min(hn::Iota(di, column - patch.square.left),
                                     hn::Set(di, pixels.right - 1 - patch.square.left)));
}

std::pair<int32_t, int32_t> reach_along(const Biquadratic& axis, const Patch& patch, const Box& pixels,
                                        int32_t size, bool nearest) {
    Reals least = hn::Set(df, INFINITY);
    Reals most = hn::Set(df, -INFINITY);
    for (int32_t column = pixels.left; column < pixels.right; column += lanes) {
        const Columns columns{axis, u_from(column, patch, pixels)};
        for (int32_t row = pixels.top; row < pixels.bottom; ++row) {
            const Reals position = columns.at(hn::Set(df, static_cast<float>(row - patch.square.top)));
            least = hn::Min(least, position);
            most = hn::Max(most, position);
        }
    }
    const int64_t low = int64_t{axis.base} * one + hn::ReduceMin(di, to_fixed(least, nearest));
    const int64_t high = int64_t{axis.base} * one + hn::ReduceMax(di, to_fixed(most, nearest));
    if (high < -one / 2 || low >= int64_t{size} * one - one / 2) {
        return {0, 0};
    }
    return {std::clamp<int64_t>(low >> fraction_bits, 0, size - 1),
            std::clamp<int64_t>((high + one - 1) >> fraction_bits, 0, size - 1) + 1};
}

Box reach_of(const Patch& patch, const Box& pixels, const Sampling& sampling) {
    const auto [left, right] = reach_along(patch.x, patch, pixels, sampling.image.right, sampling.nearest);
    const auto [top, bottom] = reach_along(patch.y, patch, pixels, sampling.image.bottom, sampling.nearest);
    return {left, top, right, bottom};
}

/// Along one axis, the positions that an input canvas from `first` to `end` serves.
class Served {
public:
    HWY_INLINE Served(int32_t base, int32_t first, int32_t end, int32_t size)
        : low_{from(base, first, first < 0 ? one / 2 : 1)},
          high_{from(base, end - 2, end > size ? one / 2 - 1 : 0)},
          lowest_{from(base, first, first < 0 ? one : 1)},
          highest_{from(base, end - 2, 0)},
          shift_{hn::Set(di, base - first)} {}

    [[nodiscard]] HWY_INLINE Mask holds(Wholes position) const {
        return hn::And(hn::Ge(position, low_), hn::Le(position, high_));
    }
    [[nodiscard]] HWY_INLINE Wholes clamped(Wholes position) const {
        return hn::Clamp(position, lowest_, highest_);
    }
    /// In the canvas, of the pixel at or before a clamped position.
    [[nodiscard]] HWY_INLINE Wholes index_of(Wholes position) const {
        return hn::Add(hn::ShiftRight<fraction_bits>(position), shift_);
    }

private:
    static HWY_INLINE Wholes from(int32_t base, int32_t pixel, int32_t fraction) {
        return hn::Set(di, static_cast<int32_t>(std::clamp<int64_t>((int64_t{pixel} - base) * one + fraction,
                                                                    -farthest, farthest)));
    }

    Wholes low_;
    Wholes high_;
    Wholes lowest_;
    Wholes highest_;
    Wholes shift_;
};

/// For each lane, the upper left of its four input pixels, and how far it lies towards the others.
struct Taps {
    Wholes index;
    Reals across;
    Reals down;
    Mask wanted;
};

/// A neighbour without weight has no effect, even if it is NaN.
HWY_INLINE Reals blend(Reals first, Reals second, Reals share) {
    const Reals mixed = hn::Add(hn::Mul(first, hn::Sub(hn::Set(df, 1), share)), hn::Mul(second, share));
    return hn::IfThenElse(hn::Eq(share, hn::Zero(df)), first, mixed);
}

/// The sample at `index` and the next one.
template <typename T>
HWY_INLINE void gather_pair(const T* input, Wholes index, Reals& first, Reals& second) {
    if constexpr (std::is_same_v<T, float>) {
        first = hn::GatherIndex(df, input, index);
        second = hn::GatherIndex(df, input + 1, index);
    } else {
        constexpr int bits = 8 * sizeof(T);
        const hn::Rebind<std::conditional_t<std::is_signed_v<T>, int32_t, std::uint32_t>, decltype(di)> d;
        const auto both = hn::BitCast(d, hn::GatherOffset(di, reinterpret_cast<const int32_t*>(input),
                                                          hn::ShiftLeft<sizeof(T) - 1>(index)));
        first = hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<32 - bits>(hn::ShiftLeft<32 - bits>(both))));
        second =
            hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<32 - bits>(hn::ShiftLeft<32 - 2 * bits>(both))));
    }
}

template <typename T>
HWY_INLINE void fill_narrow(const Taps& taps, const T* input, int32_t pitch, T* output) {
    Reals left = hn::Zero(df);
    Reals right = hn::Zero(df);
    gather_pair(input, taps.index, left, right);
    Reals value = blend(left, right, taps.across);
    if (!hn::AllTrue(df, hn::Eq(taps.down, hn::Zero(df)))) {
        gather_pair(input + pitch, taps.index, left, right);
        value = blend(value, blend(left, right, taps.across), taps.down);
    }
    const hn::Rebind<T, decltype(di)> d;
    if constexpr (std::is_same_v<T, float>) {
        hn::StoreU(hn::IfThenElse(hn::RebindMask(df, taps.wanted), value, hn::LoadU(d, output)), d, output);
    } else {
        const auto samples = hn::DemoteTo(d, hn::IfThenElseZero(taps.wanted, hn::NearestInt(value)));
        hn::StoreU(hn::Or(samples, hn::LoadU(d, output)), d, output);
    }
}

/// For the types that a float cannot hold, such as the labels of an atlas.
template <typename T>
void fill_wide(const Taps& taps, const T* input, int32_t pitch, T* output) {
    using Real = std::conditional_t<std::is_integral_v<T> && sizeof(T) == 8, long double, double>;
    std::array<int32_t, lanes> index{};
    std::array<float, lanes> across{};
    std::array<float, lanes> down{};
    hn::StoreU(hn::IfThenElse(taps.wanted, taps.index, hn::Set(di, -1)), di, index.data());
    hn::StoreU(taps.across, df, across.data());
    hn::StoreU(taps.down, df, down.data());
    const auto mix = [](Real first, Real second, Real share) {
        return share == 0 ? first : first * (1 - share) + second * share;
    };
    for (int32_t lane = 0; lane < lanes; ++lane) {
        if (index[lane] >= 0) {
            const T* const corner = input + index[lane];
            const Real value = mix(mix(corner[0], corner[1], across[lane]),
                                   mix(corner[pitch], corner[pitch + 1], across[lane]), down[lane]);
            output[lane] = static_cast<T>(
                std::is_integral_v<T> ? std::clamp<Real>(std::rint(value), std::numeric_limits<T>::lowest(),
                                                         std::numeric_limits<T>::max())
                                      : value);
        }
    }
}

HWY_INLINE Reals fraction_of(Wholes position) {
    return hn::Mul(hn::ConvertTo(df, hn::And(position, hn::Set(di, one - 1))), hn::Set(df, 1.0F / one));
}

template <typename T>
void sample_as(const Block& block, const Sampling& sampling, const Canvas<const std::byte>& input,
               const Canvas<std::byte>& output) {
    const Patch& patch = block.patch;
    const Box pixels = block.pixels;
    const bool nearest = sampling.nearest;
    const Served served_x{patch.x.base, input.box.left, input.box.right, sampling.image.right};
    const Served served_y{patch.y.base, input.box.top, input.box.bottom, sampling.image.bottom};
    const auto* const source = reinterpret_cast<const T*>(input.samples);
    const int32_t pitch = input.box.columns();
    const std::ptrdiff_t output_pitch = output.box.columns();
    for (int32_t column = pixels.left; column < pixels.right; column += lanes) {
        const Columns columns_x{patch.x, u_from(column, patch, pixels)};
        const Columns columns_y{patch.y, u_from(column, patch, pixels)};
        const Mask in_block = hn::FirstN(di, pixels.right - column);
        T* const target = reinterpret_cast<T*>(output.samples) +
                          (pixels.top - output.box.top) * output_pitch + (column - output.box.left);
        Reals v = hn::Set(df, static_cast<float>(pixels.top - patch.square.top));
        for (int32_t row = 0; row < pixels.rows(); ++row, v = hn::Add(v, hn::Set(df, 1))) {
            Wholes x = to_fixed(columns_x.at(v), nearest);
            Wholes y = to_fixed(columns_y.at(v), nearest);
            const Mask wanted = hn::And(in_block, hn::And(served_x.holds(x), served_y.holds(y)));
            if (hn::AllFalse(di, wanted)) {
                continue;
            }
            x = served_x.clamped(x);
            y = served_y.clamped(y);
            const Taps taps{hn::MulAdd(served_y.index_of(y), hn::Set(di, pitch), served_x.index_of(x)),
                            fraction_of(x), fraction_of(y), wanted};
            if constexpr (sizeof(T) <= 2 || std::is_same_v<T, float>) {
                fill_narrow(taps, source, pitch, target + row * output_pitch);
            } else {
                fill_wide(taps, source, pitch, target + row * output_pitch);
            }
        }
    }
}

void sample_any(const Block& block, const Sampling& sampling, const Canvas<const std::byte>& input,
                const Canvas<std::byte>& output) {
    // In the order of SampleType.
    constexpr std::array kernels{sample_as<std::uint8_t>,  sample_as<std::int8_t>,   sample_as<std::uint16_t>,
                                 sample_as<std::int16_t>,  sample_as<std::uint32_t>, sample_as<int32_t>,
                                 sample_as<std::uint64_t>, sample_as<int64_t>,       sample_as<float>,
                                 sample_as<double>};
    kernels.at(std::to_underlying(sampling.type))(block, sampling, input, output);
}

}  // namespace
}  // namespace fccd::warp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::warp {

HWY_EXPORT(reach_of);
HWY_EXPORT(sample_any);

Box find_reach(const Patch& patch, const Box& pixels, const Sampling& sampling) {
    return HWY_DYNAMIC_DISPATCH(reach_of)(patch, pixels, sampling);
}

void sample(const Block& block, const Sampling& sampling, const Canvas<const std::byte>& input,
            const Canvas<std::byte>& output) {
    HWY_DYNAMIC_DISPATCH(sample_any)(block, sampling, input, output);
}

}  // namespace fccd::warp
#endif
