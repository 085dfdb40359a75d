#include <cmath>

#include "processing/core/buffer.h"
#include "processing/volume/blur.h"
#include "processing/volume/filters.h"

// Each iteration is x <- x * (flip(h) * (y / (h * x))), as two passes. A block keeps y, and x between the
// two.

namespace fccd::volume {
namespace {

/// The method needs counts, so anything else becomes 0.
class Counts : public Filter {
public:
    [[nodiscard]] Index3 reach() const override { return {}; }
    [[nodiscard]] SampleType output_type(SampleType /*given*/) const override { return SampleType::f32; }

    void apply(const VoxelView& input, const VoxelSpan& output) const override {
        copy_voxels(input, output);
        combine_into(output, output,
                     [](float value, float /*same*/) { return value > 0 && value < INFINITY ? value : 0; });
    }
};

class HalfIteration : public Pass {
public:
    enum class Step : std::uint8_t {
        /// A flat start cancels out, whatever its level, so the first x is flip(h) * y.
        start,
        compare,
        correct,
    };

    HalfIteration(Step step, Blur blur, bool last) : step_{step}, blur_{std::move(blur)}, last_{last} {}

    [[nodiscard]] Index3 reach() const override { return blur_.reach; }
    [[nodiscard]] Index3 grain() const override { return blur_.grain; }
    [[nodiscard]] SampleType output_type(SampleType /*given*/) const override { return SampleType::f32; }
    [[nodiscard]] std::pair<std::size_t, std::size_t> scratch() const override {
        return {2, blur_.scratch_bytes};
    }

    void run(const VoxelView& input, const VoxelSpan& output, std::vector<Voxels>& kept) const override {
        blur_.apply(input, output);
        if (step_ == Step::compare) {
            combine_into(output, kept.at(0).view(), [](float blurred, float seen) {
                return seen / (blurred > 1e-12F ? blurred : 1e-12F);
            });
            return;
        }
        if (step_ == Step::correct) {
            combine_into(output, kept.at(1).view(), std::multiplies{});
        }
        kept.resize(last_ ? 0 : 1);
    }

private:
    Step step_;
    Blur blur_;
    bool last_;
};

Chain iterate(const Blur& forward, const Blur& backward, std::size_t iterations) {
    using enum HalfIteration::Step;
    Chain chain{std::make_shared<Counts>(),
                std::make_shared<HalfIteration>(start, backward, iterations <= 1)};
    for (std::size_t i = 2; i <= iterations; ++i) {
        chain.push_back(std::make_shared<HalfIteration>(compare, forward, false));
        chain.push_back(std::make_shared<HalfIteration>(correct, backward, i == iterations));
    }
    return chain;
}

}  // namespace

Chain deconvolve(const Voxels& psf, std::size_t iterations) {
    const Voxels flipped{SampleType::f32, psf.view()};
    std::ranges::reverse(view_as<float>(std::span{flipped.bytes}));
    return iterate(blur_by(flipped), blur_by(psf), iterations);
}

Chain deconvolve(const Sigmas& sigma, const Index3& radius, std::size_t iterations) {
    const Blur blur = separable_blur(gaussian_weights(sigma, radius));
    return iterate(blur, blur, iterations);
}

}  // namespace fccd::volume
