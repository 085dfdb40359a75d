#include "processing/mosaic/correlation.h"

#include <fftw3.h>

#include <array>
#include <bit>
#include <map>
#include <memory>
#include <mutex>

#include "processing/mosaic/vectorised.h"

namespace fccd::mosaic {
namespace {

/// Few sizes, as each needs a plan.
Index fast_size(Index least) {
    const auto power =
        static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(std::max<Index>(least, 16))));
    for (const Index eighths : {5, 6}) {
        if (power / 8 * eighths >= least) {
            return power / 8 * eighths;
        }
    }
    return power;
}

/// A real image that is transformed in place.
class Spectrum {
public:
    Spectrum(const Patch& patch, Index columns, Index rows)
        : columns_{columns}, rows_{rows}, values_{fftwf_alloc_real(size()), fftwf_free} {
        std::fill_n(values_.get(), size(), 0.0F);
        for (Index y = 0; y < patch.box.rows(); ++y) {
            std::copy_n(patch.at(patch.box.left, patch.box.top + y), patch.box.columns(), row(y));
        }
        fftwf_execute_dft_r2c(plans().first, values_.get(), complex());
    }

    /// Leaves the circular correlation, times the number of pixels.
    void correlate_with(const Spectrum& other) {
        float* __restrict a = values_.get();
        const float* b = other.values_.get();
        for (Index i = 0; i < size(); i += 2) {
            const float real = a[i] * b[i] + a[i + 1] * b[i + 1];
            a[i + 1] = a[i + 1] * b[i] - a[i] * b[i + 1];
            a[i] = real;
        }
        fftwf_execute_dft_c2r(plans().second, complex(), values_.get());
    }

    [[nodiscard]] float* row(Index y) const { return values_.get() + y * (columns_ + 2); }

private:
    using Plans = std::pair<fftwf_plan, fftwf_plan>;

    [[nodiscard]] Index size() const { return (columns_ + 2) * rows_; }
    [[nodiscard]] fftwf_complex* complex() const { return reinterpret_cast<fftwf_complex*>(values_.get()); }

    /// Estimated and not measured, so that every run rounds alike.
    [[nodiscard]] Plans plans() const {
        constexpr unsigned flags = FFTW_ESTIMATE | FFTW_NO_BUFFERING;  // plans four times as fast
        static std::mutex mutex;
        static std::map<std::pair<int, int>, Plans> known;
        const std::scoped_lock lock{mutex};
        const std::pair<int, int> shape{rows_, columns_};
        Plans& plans = known[shape];
        if (plans.first == nullptr) {
            plans = {fftwf_plan_dft_r2c_2d(shape.first, shape.second, values_.get(), complex(), flags),
                     fftwf_plan_dft_c2r_2d(shape.first, shape.second, complex(), values_.get(), flags)};
        }
        return plans;
    }

    Index columns_;
    Index rows_;
    std::unique_ptr<float, void (*)(void*)> values_;
};

/// Sums of the values and of their squares over any box, in constant time.
class SummedAreas {
public:
    explicit SummedAreas(const Patch& patch)
        : box_{patch.box}, sums_((box_.columns() + 1) * (box_.rows() + 1)) {
        for (Index y = box_.top; y < box_.bottom; ++y) {
            Vector along;
            for (Index x = box_.left; x < box_.right; ++x) {
                const double value = *patch.at(x, y);
                along = along + Vector{value, value * value};
                sums_[place(x + 1, y + 1)] = sums_[place(x + 1, y)] + along;
            }
        }
    }

    [[nodiscard]] Vector over(const Box& box) const {
        return sums_[place(box.right, box.bottom)] - sums_[place(box.left, box.bottom)] -
               sums_[place(box.right, box.top)] + sums_[place(box.left, box.top)];
    }

private:
    [[nodiscard]] Index place(Index x, Index y) const {
        return (y - box_.top) * (box_.right - box_.left + 1) + x - box_.left;
    }

    Box box_;
    std::vector<Vector> sums_;
};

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
    // The shifts between the patches' own first pixels. None of them may wrap.
    const Box own = shifts.moved(second.box.left - first.box.left, second.box.top - first.box.top);
    const Index columns = fast_size(std::max(first.box.columns() + std::max<Index>(-own.left, 0),
                                             second.box.columns() + std::max<Index>(own.right - 1, 0)));
    const Index rows = fast_size(std::max(first.box.rows() + std::max<Index>(-own.top, 0),
                                          second.box.rows() + std::max<Index>(own.bottom - 1, 0)));
    Spectrum products{first, columns, rows};
    products.correlate_with({second, columns, rows});

    const SummedAreas first_sums{first};
    const SummedAreas second_sums{second};
    // Below this share of a patch's power, the transform's rounding would pass for a signal.
    constexpr double least_share = 1e-5;
    const double first_floor = least_share * first_sums.over(first.box).y;
    const double second_floor = least_share * second_sums.over(second.box).y;
    Patch map{shifts, std::vector<float>(shifts.area(), NAN)};
    for (Index y = shifts.top; y < shifts.bottom; ++y) {
        const float* row = products.row((y - shifts.top + own.top + rows) % rows);
        for (Index x = shifts.left; x < shifts.right; ++x) {
            const Box shared = first.box & second.box.moved(x, y);
            if (shared.area() < std::max<Index>(least_pixels, 1)) {
                continue;
            }
            const Vector a = first_sums.over(shared);
            const Vector b = second_sums.over(shared.moved(-x, -y));
            const Index column = x - shifts.left + own.left;
            const OverlapSums sums{
                static_cast<double>(shared.area()),
                a.x,
                b.x,
                a.y,
                b.y,
                row[column < 0 ? column + columns : column] / static_cast<double>(columns * rows)};
            if (sums.first_variance() > first_floor && sums.second_variance() > second_floor) {
                *map.at(x, y) = static_cast<float>(sums.ncc());
            }
        }
    }
    return map;
}

}  // namespace fccd::mosaic
