#pragma once

#include <memory>
#include <span>
#include <vector>

#include "processing/mosaic/geometry.h"

namespace fccd::mosaic {

/// A side of at least that many pixels that is quick to transform.
[[nodiscard]] Index fast_size(Index least);

struct Products;

/// Room for a real image that is transformed in place. Every run rounds alike.
class Spectrum {
public:
    /// Both sides from `fast_size`. One that is `paired` holds two images, as the real and the imaginary
    /// part, whose transform is quicker than two of real ones. Correlating it with a single image keeps the
    /// two apart. They share one allocation, which can then have huge pages.
    [[nodiscard]] static std::vector<Spectrum> several(Index count, Index columns, Index rows,
                                                       bool paired = false);

    /// Of an image that is padded with zeros. `stride` leads from one row of it to the next.
    void transform(const float* values, Index columns, Index rows, Index stride,
                   const float* second = nullptr);
    /// Of what `correlate` has left. The values of a pair alternate.
    [[nodiscard]] float* row(Index y) const { return values_.get() + y * pitch(); }

private:
    friend void correlate(std::span<const Products> all);

    Spectrum(Index columns, Index rows, bool paired) : columns_{columns}, rows_{rows}, paired_{paired} {}

    [[nodiscard]] Index pitch() const { return paired_ ? 2 * columns_ : columns_ + 2; }
    /// In whole vectors.
    [[nodiscard]] Index size() const { return (pitch() * rows_ + 31) / 32 * 32; }
    void run_plan(bool forward);

    Index columns_;
    Index rows_;
    bool paired_;
    std::shared_ptr<float> values_;
};

struct Products {
    Spectrum* sum;
    std::vector<std::pair<const Spectrum*, const Spectrum*>> terms{};
};

/// Leaves in each sum the circular correlations of its terms, times the number of pixels. All are of one
/// size.
void correlate(std::span<const Products> all);

}  // namespace fccd::mosaic
