#include "processing/mosaic/correlation.h"

#include <array>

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

/// A stack's summed-volume table, at just the boxes that the shifts need.
class ShiftSums {
public:
    /// `shared_at(x, y)` is the box of the planes that takes part in that shift.
    ShiftSums(std::span<const Patch> planes, const Box& shifts, const auto& shared_at)
        : count_{shifts.area()}, up_to_((planes.size() + 1) * count_) {
        SummedAreas areas{planes.front().box};
        for (Index i = count_; const Patch& plane : planes) {
            areas.take(plane);
            power += areas.over(plane.box).squares;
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

    double power = 0;

private:
    Index count_;
    std::vector<Moments> up_to_;
};

/// The shifts between the boxes' own first pixels, and a size of transform at which none of them wraps.
struct Padding {
    Padding(const Box& first, const Box& second, const Box& shifts)
        : own{shifts.moved(second.left - first.left, second.top - first.top)},
          columns{fast_size(std::max(first.columns() + std::max<Index>(-own.left, 0),
                                     second.columns() + std::max<Index>(own.right - 1, 0)))},
          rows{fast_size(std::max(first.rows() + std::max<Index>(-own.top, 0),
                                  second.rows() + std::max<Index>(own.bottom - 1, 0)))} {}

    [[nodiscard]] std::vector<Spectrum> transform(std::span<const Patch> planes) const {
        std::vector<Spectrum> spectra;
        for (const auto& [box, values] : planes) {
            spectra.emplace_back(columns, rows)
                .transform(values.data(), box.columns(), box.rows(), box.columns());
        }
        return spectra;
    }

    Box own;
    Index columns;
    Index rows;
};

/// For each z shift, the circular correlation of the planes that it pairs. With the few shifts that are
/// searched, adding up their spectra's products takes less than a transform along z.
std::vector<Spectrum> sum_products(std::span<const Patch> first, std::span<const Patch> second,
                                   const Padding& padding, Index least_z, Index z_shifts) {
    const std::vector<Spectrum> first_spectra = padding.transform(first);
    const std::vector<Spectrum> second_spectra = padding.transform(second);
    std::vector<Spectrum> sums;
    sums.reserve(z_shifts);
    std::vector<Products> products;
    for (Index z = least_z; z < least_z + z_shifts; ++z) {
        auto& terms = products.emplace_back(&sums.emplace_back(padding.columns, padding.rows)).terms;
        for (Index i = std::max<Index>(-z, 0); i < std::min(std::ssize(second), std::ssize(first) - z); ++i) {
            terms.emplace_back(&first_spectra[i + z], &second_spectra[i]);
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
    return std::move(correlate({&first, 1}, {&second, 1}, shifts, 0, 1, least_pixels).front());
}

std::vector<Patch> correlate(std::span<const Patch> first, std::span<const Patch> second, const Box& shifts,
                             Index least_z, Index z_shifts, Index least_pixels) {
    const Padding padding{first.front().box, second.front().box, shifts};
    const auto& [own, columns, rows] = padding;
    const std::vector<Spectrum> products = sum_products(first, second, padding, least_z, z_shifts);
    const auto shared_at = [&](Index x, Index y) {
        return first.front().box & second.front().box.moved(x, y);
    };
    const ShiftSums first_sums{first, shifts, shared_at};
    const ShiftSums second_sums{second, shifts,
                                [&](Index x, Index y) { return shared_at(x, y).moved(-x, -y); }};
    // Below this share of a stack's power, the transform's rounding would pass for a signal.
    constexpr double least_share = 1e-5;
    std::vector<Patch> maps;
    for (Index z = least_z; const Spectrum& product : products) {
        Patch& map = maps.emplace_back(shifts, std::vector<float>(shifts.area(), NAN));
        const Index front = std::max<Index>(z, 0);
        const Index back = std::min(std::ssize(first), std::ssize(second) + z);
        for (Index y = shifts.top; y < shifts.bottom; ++y) {
            const float* row = product.row(((y - shifts.top + own.top) % rows + rows) % rows);
            for (Index x = shifts.left; x < shifts.right; ++x) {
                const Index count = shared_at(x, y).area() * (back - front);
                if (count < std::max<Index>(least_pixels, 1)) {
                    continue;
                }
                const Moments a = first_sums.over(front, back, map.offset(x, y));
                const Moments b = second_sums.over(front - z, back - z, map.offset(x, y));
                const Index column = x - shifts.left + own.left;
                const OverlapSums sums{
                    static_cast<double>(count),
                    a.sum,
                    b.sum,
                    a.squares,
                    b.squares,
                    row[column < 0 ? column + columns : column] / static_cast<double>(columns * rows)};
                if (sums.first_variance() > least_share * first_sums.power &&
                    sums.second_variance() > least_share * second_sums.power) {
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
    return z_shifts * spectrum +
           std::max(planes * spectrum,
                    4 * spectrum + (planes + z_shifts + 2) * shifts.area() * sizeof(Moments));
}

}  // namespace fccd::mosaic
