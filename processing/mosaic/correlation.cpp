#include "processing/mosaic/correlation.h"

#include <array>

#include "processing/core/buffer.h"
#include "processing/core/vectorised.h"
#include "processing/mosaic/spectrum.h"

namespace fccd::mosaic {
namespace {

struct Moments {
    double sum = 0;
    double squares = 0;

    Moments operator+(Moments other) const { return {sum + other.sum, squares + other.squares}; }
    Moments operator-(Moments other) const { return {sum - other.sum, squares - other.squares}; }
};

/// Sums over any box of a plane, in constant time.
class SummedAreas {
public:
    explicit SummedAreas(const Box& box) : box_{box}, sums_((box_.columns() + 1) * (box_.rows() + 1)) {}

    void take(const Patch& patch) {
        for (Index y = box_.top; y < box_.bottom; ++y) {
            Moments along;
            for (Index x = box_.left; x < box_.right; ++x) {
                const double value = *patch.at(x, y);
                along = along + Moments{value, value * value};
                sums_[place(x + 1, y + 1)] = sums_[place(x + 1, y)] + along;
            }
        }
    }

    [[nodiscard]] Moments over(const Box& box) const {
        return sums_[place(box.right, box.bottom)] - sums_[place(box.left, box.bottom)] -
               sums_[place(box.right, box.top)] + sums_[place(box.left, box.top)];
    }

private:
    [[nodiscard]] Index place(Index x, Index y) const {
        return (y - box_.top) * (box_.right - box_.left + 1) + x - box_.left;
    }

    Box box_;
    std::vector<Moments> sums_;
};

/// The shifts between the boxes' own first pixels, and a size of transform at which none of them wraps.
struct Padding {
    Padding(const Box& first, const Box& second, const Box& shifts)
        : own{shifts.moved(second.left - first.left, second.top - first.top)},
          columns{fast_size(std::max(first.columns() + std::max<Index>(-own.left, 0),
                                     second.columns() + std::max<Index>(own.right - 1, 0)))},
          rows{fast_size(std::max(first.rows() + std::max<Index>(-own.top, 0),
                                  second.rows() + std::max<Index>(own.bottom - 1, 0)))} {}

    Box own;
    Index columns;
    Index rows;
};

/// What is kept of a stack: its planes' spectra, and its summed-volume table at just the boxes that the
/// shifts need.
class Digest {
public:
    /// `shared_at(x, y)` is the box of the planes that takes part in that shift.
    Digest(const Stack& stack, const Padding& padding, const Box& shifts, const auto& shared_at)
        : spectra{Spectrum::several(stack.planes, padding.columns, padding.rows)},
          count_{shifts.area()},
          up_to_((stack.planes + 1) * count_) {
        SummedAreas areas{stack.box};
        for (Index z = 0, i = count_; z < stack.planes; ++z) {
            const auto& plane = stack.plane(z);
            spectra[z].transform(plane.values.data(), stack.box.columns(), stack.box.rows(),
                                 stack.box.columns());
            areas.take(plane);
            power += areas.over(stack.box).squares;
            for (Index y = shifts.top; y < shifts.bottom; ++y) {
                for (Index x = shifts.left; x < shifts.right; ++x, ++i) {
                    const Box shared = shared_at(x, y);
                    up_to_[i] = up_to_[i - count_] + (shared.area() > 0 ? areas.over(shared) : Moments{});
                }
            }
        }
    }

    /// Shifts count row by row.
    [[nodiscard]] Moments over(Index first_plane, Index end_plane, Index shift) const {
        return up_to_[end_plane * count_ + shift] - up_to_[first_plane * count_ + shift];
    }

    std::vector<Spectrum> spectra;
    double power = 0;

private:
    Index count_;
    std::vector<Moments> up_to_;
};

/// For each z shift, the circular correlation of the planes that it pairs. With the few shifts that are
/// searched, adding up their spectra's products takes less than a transform along z.
std::vector<Spectrum> sum_products(std::span<const Spectrum> first, std::span<const Spectrum> second,
                                   const Padding& padding, Index least_z, Index z_shifts) {
    std::vector<Spectrum> sums = Spectrum::several(z_shifts, padding.columns, padding.rows);
    std::vector<Products> products;
    for (Index z = least_z; z < least_z + z_shifts; ++z) {
        auto& terms = products.emplace_back(&sums[z - least_z]).terms;
        for (Index i = std::max<Index>(-z, 0); i < std::min(std::ssize(second), std::ssize(first) - z); ++i) {
            terms.emplace_back(&first[i + z], &second[i]);
        }
    }
    correlate(products);
    return sums;
}

constexpr Index summed_columns = 256;
/// Each column has its own sums, so that short rows need no sum across a vector.
using ColumnSums = std::array<std::array<float, summed_columns>, 5>;

struct Rows {
    const float* values;
    Index stride;
};

/// Several rows at once spare loads and stores of the sums. Returns how many.
template <Index rows>
[[gnu::always_inline]] inline Index add_rows(Rows first, Rows second, Index columns, ColumnSums& sums) {
#pragma omp simd
    for (Index i = 0; i < columns; ++i) {
        float sum_a = -0.0F;  // which, unlike +0, the compiler need not add
        float sum_b = -0.0F;
        float sum_aa = -0.0F;
        float sum_bb = -0.0F;
        float sum_ab = -0.0F;
        for (Index row = 0; row < rows; ++row) {
            const float a = first.values[row * first.stride + i];
            const float b = second.values[row * second.stride + i];
            sum_a += a;
            sum_b += b;
            sum_aa += a * a;
            sum_bb += b * b;
            sum_ab += a * b;
        }
        sums[0][i] += sum_a;
        sums[1][i] += sum_b;
        sums[2][i] += sum_aa;
        sums[3][i] += sum_bb;
        sums[4][i] += sum_ab;
    }
    return rows;
}

}  // namespace

double OverlapSums::ncc() const {
    constexpr double rounding = 1e-6;
    const bool varies =
        first_variance() > rounding * first_squared && second_variance() > rounding * second_squared;
    return varies ? std::min(covariance() / std::sqrt(first_variance() * second_variance()), 1.0) : NAN;
}

FCCD_VECTORISED OverlapSums sum_overlap(const Patch& first, const Patch& second, Index x, Index y,
                                        const Box& within) {
    const Box shared = first.box & second.box.moved(x, y) & within;
    const Index columns = shared.columns();
    OverlapSums sums{static_cast<double>(shared.area())};
    constexpr Index height = 256;
    for (Index top = shared.top; top < shared.bottom; top += height) {
        for (Index left = 0; left < columns; left += summed_columns) {
            ColumnSums partial{};
            const Index count = std::min(summed_columns, columns - left);
            const Index bottom = std::min(top + height, shared.bottom);
            for (Index row = top; row < bottom;) {
                const Rows a{first.at(shared.left + left, row), first.box.columns()};
                const Rows b{second.at(shared.left + left - x, row - y), second.box.columns()};
                row +=
                    row + 4 <= bottom ? add_rows<4>(a, b, count, partial) : add_rows<1>(a, b, count, partial);
            }
            for (Index i = 0; i < count; ++i) {
                sums.first += partial[0][i];
                sums.second += partial[1][i];
                sums.first_squared += partial[2][i];
                sums.second_squared += partial[3][i];
                sums.product += partial[4][i];
            }
        }
    }
    return sums;
}

Patch correlate(const Patch& first, const Patch& second, const Box& shifts, Index least_pixels) {
    const auto stack_of = [](const Patch& patch) {
        return Stack{patch.box, 1, [&patch](Index /*z*/) -> const Patch& { return patch; }};
    };
    return std::move(correlate(stack_of(first), stack_of(second), shifts, 0, 1, least_pixels).front());
}

std::vector<Patch> correlate(const Stack& first, const Stack& second, const Box& shifts, Index least_z,
                             Index z_shifts, Index least_pixels) {
    const Padding padding{first.box, second.box, shifts};
    const auto& [own, columns, rows] = padding;
    const auto shared_at = [&](Index x, Index y) { return first.box & second.box.moved(x, y); };
    const Digest of_first{first, padding, shifts, shared_at};
    const Digest of_second{second, padding, shifts,
                           [&](Index x, Index y) { return shared_at(x, y).moved(-x, -y); }};
    const std::vector<Spectrum> products =
        sum_products(of_first.spectra, of_second.spectra, padding, least_z, z_shifts);
    // Below this share of a stack's power, the transform's rounding would pass for a signal.
    constexpr double least_share = 1e-5;
    std::vector<Patch> maps;
    for (Index z = least_z; const Spectrum& product : products) {
        Patch& map = maps.emplace_back(shifts, std::vector<float>(shifts.area(), NAN));
        const Index front = std::max<Index>(z, 0);
        const Index back = std::min(first.planes, second.planes + z);
        for (Index y = shifts.top; y < shifts.bottom; ++y) {
            const float* row = product.row(((y - shifts.top + own.top) % rows + rows) % rows);
            for (Index x = shifts.left; x < shifts.right; ++x) {
                const Index count = shared_at(x, y).area() * (back - front);
                if (count < std::max<Index>(least_pixels, 1)) {
                    continue;
                }
                const Moments a = of_first.over(front, back, map.offset(x, y));
                const Moments b = of_second.over(front - z, back - z, map.offset(x, y));
                const Index column = x - shifts.left + own.left;
                const OverlapSums sums{
                    static_cast<double>(count),
                    a.sum,
                    b.sum,
                    a.squares,
                    b.squares,
                    row[column < 0 ? column + columns : column] / static_cast<double>(columns * rows)};
                if (sums.first_variance() > least_share * of_first.power &&
                    sums.second_variance() > least_share * of_second.power) {
                    *map.at(x, y) = static_cast<float>(sums.ncc());
                }
            }
        }
        ++z;
    }
    return maps;
}

std::size_t correlation_bytes(const Box& first, const Box& second, const Box& shifts, Index planes,
                              Index z_shifts) {
    const Padding padding{first, second, shifts};
    const std::size_t spectrum = (padding.columns + 2) * padding.rows * sizeof(float);
    // Four more stand for a plane's summed areas, and each of the three allocations is rounded up.
    return (planes + z_shifts + 4) * spectrum + (planes + z_shifts + 2) * shifts.area() * sizeof(Moments) +
           3 * std::min(planes * spectrum, 2 * mebibyte);
}

}  // namespace fccd::mosaic
