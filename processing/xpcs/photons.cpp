#include "processing/xpcs/photons.h"

#include <algorithm>
#include <array>
#include <cmath>

#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/xpcs/photons.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::xpcs::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint32_t;

constexpr hn::CappedTag<float, 16> d;
constexpr hn::RebindToUnsigned<decltype(d)> du;
constexpr hn::RebindToSigned<decltype(d)> di;
constexpr size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;
using Mask = hn::Mask<decltype(d)>;

HWY_INLINE Mask within(Vector value, PhotonOptions::Range range) {
    return hn::And(hn::Ge(value, hn::Set(d, range.low)), hn::Lt(value, hn::Set(d, range.high)));
}

/// Lists the pixels from `first` to `end` whose value could be a seed's.
size_t find_candidates(const float* image, size_t first, size_t end, PhotonOptions::Range range,
                       uint32_t* candidates) {
    size_t count = 0;
    for (; first + lanes <= end; first += lanes) {
        hwy::Prefetch(image + first + 1024);
        const Mask found = within(hn::LoadU(d, image + first), range);
        count += hn::CompressStore(hn::Iota(du, first), hn::RebindMask(du, found), du, candidates + count);
    }
    const Mask found =
        hn::And(within(hn::LoadN(d, image + first, end - first), range), hn::FirstN(d, end - first));
    return count + hn::CompressStore(hn::Iota(du, first), hn::RebindMask(du, found), du, candidates + count);
}

using Neighbourhood = std::array<Vector, 9>;

HWY_INLINE Mask is_seed(const Neighbourhood& near, bool both_ties) {
    const Vector before = hn::Max(hn::Max(near[0], near[1]), hn::Max(near[2], near[3]));
    const Vector after = hn::Max(hn::Max(near[5], near[6]), hn::Max(near[7], near[8]));
    return hn::And(both_ties ? hn::Ge(near[4], before) : hn::Gt(near[4], before), hn::Ge(near[4], after));
}

/// Takes a vector of candidates at a time, with one neighbour of each in a vector.
size_t sum_clusters(const float* image, size_t columns, PhotonOptions options,
                    std::span<const uint32_t> candidates, uint32_t* index, float* sums) {
    size_t count = 0;
    for (size_t first = 0; first < candidates.size(); first += lanes) {
        const size_t left = candidates.size() - first;
        const auto at = hn::LoadNOr(hn::Set(du, candidates[first]), du, &candidates[first], left);
        const auto corner = hn::BitCast(di, hn::Sub(at, hn::Set(du, static_cast<uint32_t>(columns + 1))));
        Neighbourhood near;
        for (size_t i = 0; i < near.size(); ++i) {
            const Vector value = hn::GatherIndex(d, image + i / 3 * columns + i % 3, corner);
            near[i] = hn::IfThenZeroElse(hn::IsNaN(value), value);
        }
        const Mask seed = hn::And(is_seed(near, options.both_ties), hn::FirstN(d, left));
        Vector sum = hn::Zero(d);
        for (size_t i = 0; i < options.pixels; ++i) {
            for (size_t j = i + 1; j < near.size(); ++j) {
                const Vector lesser = hn::Min(near[i], near[j]);
                near[i] = hn::Max(near[i], near[j]);
                near[j] = lesser;
            }
            sum = hn::Add(sum, near[i]);
        }
        const Vector size = hn::Set(d, static_cast<float>(options.pixels));
        const Vector mean = hn::Div(sum, size);
        Vector squares = hn::Zero(d);
        for (size_t i = 0; i < options.pixels; ++i) {
            squares = hn::MulAdd(hn::Sub(near[i], mean), hn::Sub(near[i], mean), squares);
        }
        const Mask spread_fits = within(hn::Sqrt(hn::Div(squares, size)), options.spread);
        const Mask kept = hn::And(hn::And(within(sum, options.sum), spread_fits), seed);
        hn::CompressStore(at, hn::RebindMask(du, kept), du, index + count);
        count += hn::CompressStore(sum, kept, d, sums + count);
    }
    return count;
}

}  // namespace
}  // namespace fccd::xpcs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::xpcs {

HWY_EXPORT(find_candidates);
HWY_EXPORT(sum_clusters);

PhotonOptions PhotonOptions::from(const Settings& settings) {
    const auto range = [&](const std::string& name) {
        return Range{static_cast<float>(settings.real(name + "_min")),
                     static_cast<float>(settings.real(name + "_max"))};
    };
    return {.seed = range("photon_seed"),
            .sum = range("photon_sum"),
            .spread = range("photon_spread"),
            .pixels = settings.count("photon_pixels"),
            .both_ties = settings.text("photon_ties") == "both",
            .adu_per_photon = settings.real("adu_per_photon")};
}

void PhotonOptions::count(std::span<const std::uint32_t> seeds, std::span<const float> sums,
                          Events& photons) const {
    photons.resize(0);
    const double unit = adu_per_photon > 0 ? adu_per_photon : 1;
    for (std::size_t i = 0; i < seeds.size(); ++i) {
        if (const double whole = std::floor(sums[i] / unit + 0.5); whole > 0) {
            photons.index.push_back(seeds[i]);
            photons.value.push_back(static_cast<float>(whole));
        }
    }
}

void PhotonHistogram::add(std::span<const float> sums) {
    for (const float sum : sums) {
        ++counts_[static_cast<std::size_t>(std::clamp(sum + 0.5, 0.0, bins - 1.0))];
    }
}

double PhotonHistogram::peak() const {
    const auto all = std::span{counts_}.first(bins - 1);
    const auto top = static_cast<std::size_t>(std::ranges::max_element(all) - all.begin());
    double weight = 0;
    double moment = 0;
    for (std::size_t sum = top - top / 5; sum <= top + top / 5 && sum < all.size(); ++sum) {
        weight += all[sum];
        moment += all[sum] * static_cast<double>(sum);
    }
    return moment / weight;
}

void mark_border(Shape shape, std::vector<std::uint32_t>& bad_pixels) {
    bad_pixels.resize(shape.pixels());
    for (std::size_t row = 0; row < shape.rows; ++row) {
        const std::size_t step = row == 0 || row + 1 == shape.rows ? 1 : std::max(shape.columns - 1, 1UL);
        for (std::size_t column = 0; column < shape.columns; column += step) {
            bad_pixels[row * shape.columns + column] |= 1U;  // NeXus's bit for a pixel with no sensor
        }
    }
}

const Events& PhotonCounter::clusters(std::span<const float> image) {
    constexpr std::size_t slack = 16;  // a whole vector is stored past the last entry
    // A band at a time, so that the neighbours are still in the cache.
    constexpr std::size_t band_rows = 16;
    const std::size_t columns = shape_.columns;
    candidates_.resize(band_rows * columns + slack);
    clusters_.resize(0);
    for (std::size_t row = 1; row + 1 < shape_.rows && columns > 2;) {
        std::size_t count = 0;
        for (const std::size_t end = std::min(row + band_rows, shape_.rows - 1); row < end; ++row) {
            count += HWY_DYNAMIC_DISPATCH(find_candidates)(
                image.data(), row * columns + 1, (row + 1) * columns - 1, options_.seed, &candidates_[count]);
        }
        const std::size_t earlier = clusters_.size();
        clusters_.resize(earlier + count + slack);
        clusters_.resize(earlier + HWY_DYNAMIC_DISPATCH(sum_clusters)(
                                       image.data(), columns, options_, std::span{candidates_}.first(count),
                                       &clusters_.index[earlier], &clusters_.value[earlier]));
    }
    return clusters_;
}

const Events& PhotonCounter::clusters(const Events& thresholded) {
    image_.assign(shape_.pixels(), 0);
    thresholded.add_to(image_);
    return clusters(image_);
}

}  // namespace fccd::xpcs
#endif
