#include "processing/features/lbp/kernels.h"

#include "processing/core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/features/lbp/kernels.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::features::lbp::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> dd;
constexpr hn::RebindToUnsigned<decltype(dd)> du;
constexpr hn::Rebind<std::uint32_t, decltype(dd)> dn;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(dd);
/// Vectors that share one look at a neighbour's rows and weights.
constexpr std::ptrdiff_t group = 4;

constexpr std::ptrdiff_t rounded_up(std::ptrdiff_t count, std::ptrdiff_t unit) {
    return (count + unit - 1) / unit * unit;
}

/// The rows around the present one. Plane 0 has the pixels, with zeros round them. Each other plane has them
/// blended along x for one offset, which the neighbours above and below share.
class Planes {
public:
    Planes(const Circle& circle, int columns, AlignedVector<double>& scratch)
        : reach_{circle.dx[0].high},
          width_{rounded_up(columns, group * lanes)},
          margin_{rounded_up(reach_, 8)},
          pitch_{width_ + 2 * margin_} {
        for (int p = 0; p < circle.points; ++p) {
            const Offset& dx = circle.dx.at(p);
            if (!dx.whole()) {
                const auto known = std::ranges::find(offsets_, dx.exact, &Offset::exact);
                plane_of_.at(p) = static_cast<int>(known - offsets_.begin()) + 1;
                if (known == offsets_.end()) {
                    offsets_.push_back(dx);
                }
            }
        }
        scratch.assign((offsets_.size() + 1) * (height() + 1) * pitch_, 0);
        memory_ = scratch.data();
        for (int plane = 1; const Offset& dx : offsets_) {
            double* const fractions = line(plane++, height());
            for (int x = 0; x < width_; ++x) {
                fractions[x] = dx.fraction(x);
            }
        }
    }

    [[nodiscard]] int reach() const { return reach_; }
    [[nodiscard]] std::ptrdiff_t width() const { return width_; }
    [[nodiscard]] double* row(int plane, int y) const { return line(plane, (y + height()) % height()); }
    [[nodiscard]] const double* samples(const Circle& circle, int p, int y) const {
        return plane_of_[p] == 0 ? row(0, y) + circle.dx[p].low : row(plane_of_[p], y);
    }

    template <typename Pixel>
    void load(const Grey<Pixel>& image, int y) {
        double* const pixels = row(0, y);
        if (y < image.rows) {
            widen(image.row(y), image.columns, pixels);
        } else {
            std::fill_n(pixels, image.columns, 0);
        }
        for (int plane = 1; const Offset& dx : offsets_) {
            const double* const fractions = line(plane, height());
            const double* const low = pixels + dx.low;
            double* HWY_RESTRICT blended = row(plane++, y);
            for (std::ptrdiff_t x = 0; x < width_; ++x) {
                blended[x] = blend(low[x], low[x + 1], fractions[x]);
            }
        }
    }

private:
    template <typename Pixel>
    static void widen(const Pixel* HWY_RESTRICT from, int count, double* HWY_RESTRICT to) {
        for (int x = 0; x < count; ++x) {
            to[x] = from[x];
        }
    }

    [[nodiscard]] int height() const { return 2 * reach_ + 1; }
    [[nodiscard]] double* line(int plane, int slot) const {
        return memory_ + (plane * (height() + 1) + slot) * pitch_ + margin_;
    }

    int reach_;
    std::ptrdiff_t width_;
    std::ptrdiff_t margin_;
    std::ptrdiff_t pitch_;
    std::vector<Offset> offsets_;
    std::array<int, most_points> plane_of_{};
    double* memory_ = nullptr;
};

struct Neighbour {
    const double* upper;
    /// Null if the neighbour lies on the upper row.
    const double* lower;
    double upper_weight;
    double lower_weight;
};

template <bool may_be_unknown>
HWY_INLINE void compare_group(std::span<const Neighbour> neighbours, const double* centres, std::ptrdiff_t x,
                              std::uint32_t* patterns) {
    std::array<hn::Vec<decltype(dd)>, group> centre;
    std::array<hn::Vec<decltype(dd)>, group> sum;
    std::array<hn::Vec<decltype(du)>, group> pattern;
    for (std::ptrdiff_t i = 0; i < group; ++i) {
        sum[i] = centre[i] = hn::Load(dd, centres + x + i * lanes);
        pattern[i] = hn::Zero(du);
    }
    auto bit = hn::Set(du, 1);
    for (const Neighbour& neighbour : neighbours) {
        const auto note = [&](std::ptrdiff_t i, auto sample) HWY_ATTR {
            pattern[i] =
                hn::MaskedAddOr(pattern[i], hn::RebindMask(du, hn::Ge(sample, centre[i])), pattern[i], bit);
            if constexpr (may_be_unknown) {
                sum[i] = hn::Add(sum[i], sample);
            }
        };
        if (neighbour.lower == nullptr) {
            for (std::ptrdiff_t i = 0; i < group; ++i) {
                note(i, hn::LoadU(dd, neighbour.upper + x + i * lanes));
            }
        } else {
            const auto upper_weight = hn::Set(dd, neighbour.upper_weight);
            const auto lower_weight = hn::Set(dd, neighbour.lower_weight);
            for (std::ptrdiff_t i = 0; i < group; ++i) {
                note(i, hn::Add(hn::Mul(upper_weight, hn::LoadU(dd, neighbour.upper + x + i * lanes)),
                                hn::Mul(lower_weight, hn::LoadU(dd, neighbour.lower + x + i * lanes))));
            }
        }
        bit = hn::Add(bit, bit);
    }
    for (std::ptrdiff_t i = 0; i < group; ++i) {
        if constexpr (may_be_unknown) {
            pattern[i] = hn::Or(pattern[i], hn::VecFromMask(du, hn::RebindMask(du, hn::IsNaN(sum[i]))));
        }
        hn::StoreU(hn::TruncateTo(dn, pattern[i]), dn, patterns + x + i * lanes);
    }
}

template <typename Pixel>
void patterns_of(const Circle& circle, const Grey<Pixel>& image, AlignedVector<double>& scratch,
                 const TakeRow& take) {
    Planes planes{circle, image.columns, scratch};
    std::vector<std::uint32_t> patterns(planes.width());
    std::array<Neighbour, most_points> neighbours{};
    for (int y = 0; y < planes.reach(); ++y) {
        planes.load(image, y);
    }
    for (int y = 0; y < image.rows; ++y) {
        planes.load(image, y + planes.reach());
        for (int p = 0; p < circle.points; ++p) {
            const Offset& dy = circle.dy[p];
            neighbours[p] = {planes.samples(circle, p, y + dy.low),
                             dy.whole() ? nullptr : planes.samples(circle, p, y + dy.high),
                             1 - dy.fraction(y), dy.fraction(y)};
        }
        const double* const centres = planes.row(0, y);
        for (std::ptrdiff_t x = 0; x < planes.width(); x += group * lanes) {
            compare_group<std::is_floating_point_v<Pixel>>(std::span{neighbours}.first(circle.points),
                                                           centres, x, patterns.data());
        }
        take(std::span{patterns}.first(image.columns));
    }
}

}  // namespace
}  // namespace fccd::features::lbp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::features::lbp {

void find_patterns(const Circle& circle, const Grey<std::uint8_t>& image, AlignedVector<double>& scratch,
                   const TakeRow& take) {
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(patterns_of<std::uint8_t>)(circle, image, scratch, take);
}

void find_patterns(const Circle& circle, const Grey<float>& image, AlignedVector<double>& scratch,
                   const TakeRow& take) {
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(patterns_of<float>)(circle, image, scratch, take);
}

}  // namespace fccd::features::lbp
#endif
