#include "processing/volume/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "processing/core/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/volume/kernels.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::volume::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename D>
HWY_INLINE auto load(D d, const std::byte* from) {
    return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <typename D>
HWY_INLINE void store(D d, hn::Vec<D> value, std::byte* to) {
    hn::StoreU(value, d, reinterpret_cast<hn::TFromD<D>*>(to));
}

/// Calls `step(tag, byte)` for each vector of a row. The last overlaps the one before.
template <typename T, typename Step>
HWY_INLINE void for_each_vector(std::size_t bytes, const Step& step) {
    constexpr hn::ScalableTag<T> d;
    constexpr std::size_t width = hn::MaxLanes(d) * sizeof(T);
    for (std::size_t i = 0; bytes < width && i < bytes; i += sizeof(T)) {
        step(hn::CappedTag<T, 1>{}, i);
    }
    for (std::size_t i = 0; bytes >= width && i < bytes; i += width) {
        step(d, std::min(i, bytes - width));
    }
}

void weighted_sum(const std::byte* input, std::span<const Tap> taps, std::span<std::byte> output) {
    constexpr hn::ScalableTag<float> wide;
    constexpr std::size_t width = hn::MaxLanes(wide) * sizeof(float);
    constexpr std::size_t abreast = 8;
    for (; output.size() >= abreast * width;
         input += abreast * width, output = output.subspan(abreast * width)) {
        std::array<hn::Vec<decltype(wide)>, abreast> sums{};
        for (const Tap& tap : taps) {
            for (std::size_t k = 0; k < abreast; ++k) {
                sums[k] = hn::MulAdd(load(wide, input + tap.offset_bytes + k * width),
                                     hn::Set(wide, tap.weight), sums[k]);
            }
        }
        for (std::size_t k = 0; k < abreast; ++k) {
            store(wide, sums[k], &output[k * width]);
        }
    }
    for_each_vector<float>(output.size(), [&](auto d, std::size_t i) HWY_ATTR {
        auto sum = hn::Zero(d);
        for (const Tap& tap : taps) {
            sum = hn::MulAdd(load(d, input + tap.offset_bytes + i), hn::Set(d, tap.weight), sum);
        }
        store(d, sum, &output[i]);
    });
}

template <typename T, bool largest>
void extreme(const std::byte* input, std::span<const Tap> taps, std::span<std::byte> output) {
    for_each_vector<T>(output.size(), [&](auto d, std::size_t i) HWY_ATTR {
        auto best = load(d, input + taps[0].offset_bytes + i);
        for (const Tap& tap : taps.subspan(1)) {
            const auto other = load(d, input + tap.offset_bytes + i);
            best = largest ? hn::Max(best, other) : hn::Min(best, other);
        }
        store(d, best, &output[i]);
    });
}

/// Bit by bit from the highest: the median is the largest number that at most half of the taps are below.
template <typename T>
void median(const std::byte* input, std::span<const Tap> taps, std::span<std::byte> output) {
    for_each_vector<T>(output.size(), [&](auto d, std::size_t i) HWY_ATTR {
        auto found = hn::Zero(d);
        for (T bit = T{1} << (8 * sizeof(T) - 1); bit != 0; bit >>= 1U) {
            const auto trial = hn::Or(found, hn::Set(d, bit));
            auto below = hn::Zero(d);
            for (const Tap& tap : taps) {
                below = hn::MaskedAddOr(below, hn::Lt(load(d, input + tap.offset_bytes + i), trial), below,
                                        hn::Set(d, 1));
            }
            found = hn::IfThenElse(hn::Gt(below, hn::Set(d, static_cast<T>(taps.size() / 2))), found, trial);
        }
        store(d, found, &output[i]);
    });
}

/// The comparisons of Batcher's sort of 32 wires that join runs from `shortest` on, among `count` wires from
/// `first` on. The wires outside stand for infinities, which never move.
struct Network {
    std::array<std::pair<int, int>, 64> pairs{};
    std::size_t size = 0;

    constexpr Network(int first, int count, int shortest) {
        for (int run = shortest; run < 32; run *= 2) {
            for (int gap = run; gap > 0; gap /= 2) {
                for (int i = first; i + gap < first + count; ++i) {
                    if (i / (2 * run) == (i + gap) / (2 * run) && (i / gap % 2 == 0) == (gap == run) &&
                        run < count) {
                        pairs.at(size++) = {i - first, i + gap - first};
                    }
                }
            }
        }
    }
};

template <typename V>
HWY_INLINE void order(V& lower, V& higher) {
    const V least = hn::Min(lower, higher);
    higher = hn::Max(lower, higher);
    lower = least;
}

template <int first, int shortest, typename V, std::size_t count>
HWY_INLINE void sort(std::array<V, count>& wires) {
    static constexpr Network network{first, count, shortest};
#pragma GCC unroll 64
    for (std::size_t i = 0; i < network.size; ++i) {
        order(wires[network.pairs[i].first], wires[network.pairs[i].second]);
    }
}

/// Each column of nine is sorted once, for the three voxels that share it. Two columns are then merged, and
/// the median lies where the third crosses them.
template <typename T>
void median_of_27(const std::byte* input, std::span<const Tap> taps, std::span<std::byte> output) {
    constexpr std::size_t stretch = 2048;
    HWY_ALIGN std::array<std::array<std::byte, stretch + 64>, 9> columns;
    for (std::size_t start = 0; start < output.size(); start += stretch) {
        const std::size_t bytes = std::min(stretch, output.size() - start);
        for_each_vector<T>(bytes + 2 * sizeof(T), [&](auto d, std::size_t i) HWY_ATTR {
            std::array<hn::Vec<decltype(d)>, 9> column;
            for (std::size_t k = 0; k < 9; ++k) {
                column[k] = load(d, input + taps[k].offset_bytes + start + i - sizeof(T));
            }
            sort<0, 1>(column);
            for (std::size_t k = 0; k < 9; ++k) {
                store(d, column[k], &columns[k][i]);
            }
        });
        for_each_vector<T>(bytes, [&](auto d, std::size_t i) HWY_ATTR {
            std::array<hn::Vec<decltype(d)>, 18> two;
            for (std::size_t k = 0; k < 9; ++k) {
                two[k] = load(d, &columns[k][i]);
                two[9 + k] = load(d, &columns[k][i + sizeof(T)]);
            }
            sort<16 - 9, 16>(two);
            auto middle = two[13];
            for (std::size_t k = 0; k < 9; ++k) {
                middle = hn::Min(middle, hn::Max(two[12 - k], load(d, &columns[k][i + 2 * sizeof(T)])));
            }
            store(d, middle, &output[start + i]);
        });
    }
}

template <typename T>
constexpr std::array<RowKernel, 4> rank_kernels{extreme<T, false>, extreme<T, true>, median<T>,
                                                median_of_27<T>};

RowKernel find_rank_kernel(Rank rank, std::size_t sample_bytes) {
    constexpr std::array all{rank_kernels<std::uint8_t>, rank_kernels<std::uint16_t>,
                             rank_kernels<std::uint32_t>, rank_kernels<std::uint64_t>};
    return all.at(std::countr_zero(sample_bytes)).at(std::to_underlying(rank));
}

RowKernel find_weighted_sum() {
    return weighted_sum;
}

}  // namespace
}  // namespace fccd::volume::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::volume {

HWY_EXPORT(find_rank_kernel);
HWY_EXPORT(find_weighted_sum);

RowKernel weighted_sum_kernel() {
    return HWY_DYNAMIC_DISPATCH(find_weighted_sum)();
}

RowKernel rank_kernel(Rank rank, std::size_t sample_bytes) {
    return HWY_DYNAMIC_DISPATCH(find_rank_kernel)(rank, sample_bytes);
}

}  // namespace fccd::volume
#endif
