#include "processing/mosaic/spectrum.h"

#include <fftw3.h>

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>

#include "processing/core/buffer.h"
#include "processing/core/vectorised.h"

namespace fccd::mosaic {
namespace {

/// Four complex numbers.
using Floats [[gnu::vector_size(32)]] = float;

/// The sum of a times the conjugate of b, over a stretch that is a multiple of 32 floats.
FCCD_VECTORISED_FOR("arch=x86-64-v3") void sum_products(const Products& products, Index begin, Index end) {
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

/// By rows, columns, direction, and whether it is of complex columns. Plans are estimated and not measured,
/// so that every run rounds alike.
fftwf_plan plan_for(const std::tuple<int, int, bool, bool>& kind, const std::function<fftwf_plan()>& make) {
    static std::mutex mutex;
    static std::map<std::tuple<int, int, bool, bool>, fftwf_plan> known;
    const std::scoped_lock lock{mutex};
    fftwf_plan& plan = known[kind];
    return plan = plan != nullptr ? plan : make();
}

/// Each column's transform becomes a row. Twice this takes two thirds of the time of FFTW's own 2D plan.
void transform_columns(int rows, int columns, bool forward, fftwf_complex* from, fftwf_complex* to) {
    const auto make = [&] {
        return fftwf_plan_many_dft(1, &rows, columns, from, nullptr, columns, 1, to, nullptr, 1, rows,
                                   forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    };
    fftwf_execute_dft(plan_for({rows, columns, forward, true}, make), from, to);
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

std::vector<Spectrum> Spectrum::several(Index count, Index columns, Index rows, bool paired) {
    const Spectrum shape{columns, rows, paired};
    // A gap, or the same place in each would fall into one set of the cache.
    const Index stride = shape.size() + 80;
    const std::shared_ptr<void> room{Buffer::allocate(count * stride * sizeof(float)), std::free};
    std::vector<Spectrum> all(count, shape);
    for (Index i = 0; i < count; ++i) {
        all[i].values_ = {room, static_cast<float*>(room.get()) + i * stride};
    }
    return all;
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
    auto* const complex = reinterpret_cast<fftwf_complex*>(values_.get());
    const auto rows = static_cast<int>(rows_);
    const auto columns = static_cast<int>(columns_);
    if (paired_) {
        thread_local AlignedVector<float> scratch;
        scratch.resize(std::max<std::size_t>(scratch.size(), size()));
        auto* const turned = reinterpret_cast<fftwf_complex*>(scratch.data());
        transform_columns(rows, columns, forward, complex, turned);
        const auto [turned_rows, turned_columns] = std::pair{columns, rows};
        transform_columns(turned_rows, turned_columns, forward, turned, complex);
        return;
    }
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_NO_BUFFERING;  // plans four times as fast
    fftwf_plan plan = plan_for({rows, columns, forward, false}, [&] {
        return forward ? fftwf_plan_dft_r2c_2d(rows, columns, values_.get(), complex, flags)
                       : fftwf_plan_dft_c2r_2d(rows, columns, complex, values_.get(), flags);
    });
    forward ? fftwf_execute_dft_r2c(plan, values_.get(), complex)
            : fftwf_execute_dft_c2r(plan, complex, values_.get());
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
