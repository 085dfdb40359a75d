#include "processing/volume/slab_match.h"

#include "processing/core/vectorised.h"
#include "processing/mosaic/correlation.h"
#include "processing/volume/tile_volumes.h"

namespace fccd::volume {
namespace {

using mosaic::Match;
using mosaic::Patch;

FCCD_VECTORISED void add_finite(std::span<const float> values, double& sum, double& count) {
    const std::size_t size = values.size();
#pragma omp simd reduction(+ : sum, count)
    for (std::size_t i = 0; i < size; ++i) {
        sum += std::abs(values[i]) < INFINITY ? values[i] : 0.0F;
        count += std::abs(values[i]) < INFINITY ? 1.0F : 0.0F;
    }
}

FCCD_VECTORISED void centre(std::span<float> values, float mean) {
    for (float& value : values) {
        value = std::abs(value) < INFINITY ? value - mean : 0;
    }
}

/// Planes as floats less the mean of all, and with 0 for what is not finite.
class CentredPlanes {
public:
    explicit CentredPlanes(const VoxelView& voxels) : voxels_{voxels}, plane_{flat(voxels.box)} {
        double sum = 0;
        double count = 0;
        for (std::ptrdiff_t z = 0; z < voxels.box.size(0); ++z) {
            add_finite(load(z), sum, count);
        }
        mean_ = static_cast<float>(sum / count);
    }

    [[nodiscard]] mosaic::Stack stack() {
        return {plane_.box, voxels_.box.size(0), [this](std::ptrdiff_t z) -> const Patch& {
                    centre(load(z), mean_);
                    return plane_;
                }};
    }

private:
    std::span<float> load(std::ptrdiff_t z) {
        Box3 box = voxels_.box.moved({z, 0, 0});
        box.high[0] = box.low[0] + 1;
        copy_voxels(voxels_, {std::as_writable_bytes(std::span{plane_.values}).data(), SampleType::f32, box});
        return plane_.values;
    }

    VoxelView voxels_;
    Patch plane_;
    float mean_;
};

/// The NCC at each shift.
class Surface {
public:
    Surface(const Box3& shifts, std::vector<Patch> maps) : shifts_{shifts}, maps_{std::move(maps)} {}

    [[nodiscard]] SlabMatch best() const {
        Index3 peak{};
        double height = 0;
        shifts_.for_each([&](const Index3& shift) {
            if (at(shift) > height) {
                peak = shift;
                height = at(shift);
            }
        });
        if (height == 0) {
            return {{.shift{NAN, NAN, NAN}}};
        }
        const auto fractions = per_axis([&](auto i) {
            return shifts_.size(i) == 1 ? 0
                                        : mosaic::vertex_of(beside(peak, i, -1), height, beside(peak, i, 1));
        });
        const bool inside = std::isfinite(fractions[0] + fractions[1] + fractions[2]);
        // Nothing between the voxels can better a perfect match.
        const auto summit = per_axis([&](auto i) {
            return static_cast<double>(peak[i]) + (inside && height < 0.9999 ? fractions[i] : 0);
        });
        SlabMatch result{{Match::Verdict::sure, {summit[2], summit[1], summit[0]}, height}};
        if (height < Match::least_ncc) {
            result.match.verdict = Match::Verdict::weak;
        } else if (!inside) {
            result.match.verdict = Match::Verdict::on_edge;
        } else if (has_rival(peak)) {
            result.match.verdict = Match::Verdict::ambiguous;
        }
        result.match.compelling = result.match.sure() && height >= Match::compelling_ncc;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            result.width += half_width(peak, axis, -1) + half_width(peak, axis, 1);
        }
        return result;
    }

private:
    /// NaN outside the search.
    [[nodiscard]] double at(const Index3& shift) const {
        const std::ptrdiff_t z = shift[0] - shifts_.low[0];
        return z >= 0 && z < std::ssize(maps_) && maps_[z].box.contains(shift[2], shift[1])
                   ? *maps_[z].at(shift[2], shift[1])
                   : NAN;
    }

    [[nodiscard]] double beside(Index3 shift, std::size_t axis, std::ptrdiff_t steps) const {
        shift.at(axis) += steps;
        return at(shift);
    }

    [[nodiscard]] double half_width(const Index3& peak, std::size_t axis, std::ptrdiff_t direction) const {
        const double level = 0.9 * at(peak);
        std::ptrdiff_t steps = 0;
        while (beside(peak, axis, direction * (steps + 1)) >= level) {
            ++steps;
        }
        const double last = beside(peak, axis, direction * steps);
        const double next = beside(peak, axis, direction * (steps + 1));
        return static_cast<double>(steps) + (std::isnan(next) ? 1 : (last - level) / (last - next));
    }

    /// Whether another summit leaves nearly as little unexplained.
    [[nodiscard]] bool has_rival(const Index3& peak) const {
        const double level = 1 - 1.15 * (1 - at(peak)) - 1e-4;
        const Box3 near = Box3::of_cell(peak, {1, 1, 1}).grown({3, 3, 3});
        bool found = false;
        shifts_.for_each([&](const Index3& shift) {
            if (const Box3 own = Box3::of_cell(shift, {1, 1, 1});
                !found && at(shift) > level && (own & near).empty()) {
                found = true;
                own.grown({1, 1, 1}).for_each(
                    [&](const Index3& other) { found = found && !(at(other) > at(shift)); });
            }
        });
        return found;
    }

    Box3 shifts_;
    std::vector<Patch> maps_;
};

}  // namespace

std::size_t Slab::bytes(std::size_t sample_bytes) const {
    return (first.voxels() + second.voxels()) * sample_bytes +
           (flat(first).area() + flat(second).area()) * sizeof(float) +
           mosaic::correlation_bytes(flat(first), flat(second), flat(shifts), first.size(0) + second.size(0),
                                     shifts.size(0));
}

std::vector<Slab> slabs_of(const Box3& first, const Box3& second, const Index3& nominal, const Index3& radius,
                           std::ptrdiff_t planes) {
    const Box3 overlap = second & first.moved(negated(nominal));
    const std::ptrdiff_t depth = overlap.size(0);
    const std::ptrdiff_t count =
        std::max<std::ptrdiff_t>(std::min((depth + planes - 1) / planes, depth / (2 * radius[0] + 1)), 1);
    std::vector<Slab> slabs;
    for (std::ptrdiff_t i = 0; i < count; ++i) {
        Box3 own = overlap;
        own.low[0] = overlap.low[0] + depth * i / count;
        own.high[0] = overlap.low[0] + depth * (i + 1) / count;
        // The first's planes reach far enough for every shift, so the second's need not, except at the ends.
        Box3 wide = own.grown(radius);
        wide.low[0] = i == 0 ? wide.low[0] : own.low[0];
        wide.high[0] = i + 1 == count ? wide.high[0] : own.high[0];
        slabs.push_back({own.moved(nominal).grown(radius) & first, wide & second,
                         Box3::of_cell(nominal, {1, 1, 1}).grown(radius),
                         static_cast<std::ptrdiff_t>(own.voxels() / 4)});
    }
    return slabs;
}

SlabMatch match_slab(const Slab& slab, const VoxelView& first, const VoxelView& second) {
    const std::ptrdiff_t least_z = slab.shifts.low[0] + second.box.low[0] - first.box.low[0];
    return Surface{slab.shifts,
                   mosaic::correlate(CentredPlanes{first}.stack(), CentredPlanes{second}.stack(),
                                     flat(slab.shifts), least_z, slab.shifts.size(0), slab.least_voxels)}
        .best();
}

Match best_of(std::span<const SlabMatch> slabs) {
    const double highest =
        std::ranges::max(slabs, {}, [](const SlabMatch& slab) { return slab.match.score; }).match.score;
    return std::ranges::min(slabs, {},
                            [&](const SlabMatch& slab) {
                                return std::tuple{slab.match.score < highest - 0.05, !slab.match.sure(),
                                                  slab.width};
                            })
        .match;
}

}  // namespace fccd::volume
