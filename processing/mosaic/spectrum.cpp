#include "processing/mosaic/spectrum.h"

#include <fftw3.h>

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>

#include "processing/core/vectorised.h"

namespace fccd::mosaic {
namespace {

/// Four complex numbers.
using Floats [[gnu::vector_size(32)]] = float;

/// The sum of a times the conjugate of b, over a stretch that is a multiple of 32 floats.
FCCD_VECTORISED void sum_products(const Products& products, Index begin, Index end) {
    constexpr Index abreast = 4;
    for (Index i = begin; i < end; i += 8 * abreast) {
        std::array<Floats, abreast> straight{};
        std::array<Floats, abreast> crossed{};
        for (const auto& [first, second] : products.terms) {
            for (Index k = 0; k < abreast; ++k) {
                Floats a;
                Floats b;
                std::memcpy(&a, first->row(0) + i + 8 * k, sizeof a);
                std::memcpy(&b, second->row(0) + i + 8 * k, sizeof b);
                straight[k] += a * b;
                crossed[k] += a * __builtin_shufflevector(b, b, 1, 0, 3, 2, 5, 4, 7, 6);
            }
        }
        for (Index k = 0; k < abreast; ++k) {
            const Floats sum = __builtin_shufflevector(straight[k], crossed[k], 0, 9, 2, 11, 4, 13, 6, 15) +
                               __builtin_shufflevector(straight[k], -crossed[k], 1, 8, 3, 10, 5, 12, 7, 14);
            std::memcpy(products.sum->row(0) + i + 8 * k, &sum, sizeof sum);
        }
    }
}

/// With zeros where there is no `second`. Returns the end.
FCCD_VECTORISED float* interleave(const float* first, const float* second, Index count,
                                  float* __restrict to) {
    for (Index i = 0; i < count; ++i) {
        to[2 * i] = first[i];
        to[2 * i + 1] = second != nullptr ? second[i] : 0;
    }
    return to + 2 * count;
}

}  // namespace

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

Spectrum::Spectrum(Index columns, Index rows, bool paired)
    : columns_{columns}, rows_{rows}, paired_{paired}, values_{fftwf_alloc_real(size()), fftwf_free} {
    if (!values_) {
        throw std::bad_alloc{};
    }
}

void Spectrum::transform(const float* values, Index columns, Index rows, Index stride, const float* second) {
    for (Index y = 0; y < rows; ++y) {
        const float* const from = values + y * stride;
        float* const end =
            paired_ ? interleave(from, second != nullptr ? second + y * stride : nullptr, columns, row(y))
                    : std::copy_n(from, columns, row(y));
        std::fill(end, row(y + 1), 0.0F);
    }
    std::fill(row(rows), row(0) + size(), 0.0F);
    run_plan(true);
}

void Spectrum::run_plan(bool forward) {
    // Estimated and not measured, so that every run rounds alike.
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_NO_BUFFERING;  // plans four times as fast
    static std::mutex mutex;
    static std::map<std::tuple<int, int, bool>, std::pair<fftwf_plan, fftwf_plan>> known;
    auto* const complex = reinterpret_cast<fftwf_complex*>(values_.get());
    const auto rows = static_cast<int>(rows_);
    const auto columns = static_cast<int>(columns_);
    std::unique_lock lock{mutex};
    auto& plans = known[{rows, columns, paired_}];
    if (plans.first == nullptr && paired_) {
        plans = {fftwf_plan_dft_2d(rows, columns, complex, complex, FFTW_FORWARD, FFTW_ESTIMATE),
                 fftwf_plan_dft_2d(rows, columns, complex, complex, FFTW_BACKWARD, FFTW_ESTIMATE)};
    } else if (plans.first == nullptr) {
        plans = {fftwf_plan_dft_r2c_2d(rows, columns, values_.get(), complex, flags),
                 fftwf_plan_dft_c2r_2d(rows, columns, complex, values_.get(), flags)};
    }
    lock.unlock();
    if (paired_) {
        fftwf_execute_dft(forward ? plans.first : plans.second, complex, complex);
    } else if (forward) {
        fftwf_execute_dft_r2c(plans.first, values_.get(), complex);
    } else {
        fftwf_execute_dft_c2r(plans.second, complex, values_.get());
    }
}

void correlate(std::span<const Products> all) {
    // A stretch of all the spectra stays in the cache while each sum takes its turn.
    constexpr Index stretch = 1024;
    const Index size = all.empty() ? 0 : all.front().sum->size();
    for (Index begin = 0; begin < size; begin += stretch) {
        for (const Products& products : all) {
            sum_products(products, begin, std::min(begin + stretch, size));
        }
    }
    for (const Products& products : all) {
        products.sum->run_plan(false);
    }
}

}  // namespace fccd::mosaic
