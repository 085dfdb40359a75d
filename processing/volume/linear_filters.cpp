#include <cmath>
#include <optional>

#include "processing/volume/filters.h"
#include "processing/volume/stencil.h"

namespace fccd::volume {
namespace {

class FloatFilter : public Filter {
public:
    [[nodiscard]] SampleType input_type(SampleType /*given*/) const override { return SampleType::f32; }
    [[nodiscard]] SampleType output_type(SampleType /*given*/) const override { return SampleType::f32; }
    [[nodiscard]] std::pair<std::size_t, std::size_t> scratch() const override { return {}; }
};

/// A separable sum, which is then sharpened by `amount` unless that is empty.
class Smoothing : public FloatFilter {
public:
    explicit Smoothing(AxisWeights weights, std::optional<float> amount = {})
        : weights_{std::move(weights)}, amount_{amount} {}

    [[nodiscard]] Index3 reach() const override { return reach_of(weights_); }

    void apply(const VoxelView& input, const VoxelSpan& output) const override {
        apply_separably(weighted_sum_kernel(), weights_, input, output);
        if (amount_) {
            combine_into(output, input, [amount = *amount_](float smooth, float own) {
                return own + amount * (own - smooth);
            });
        }
    }

private:
    AxisWeights weights_;
    std::optional<float> amount_;
};

class Edge : public FloatFilter {
public:
    [[nodiscard]] Index3 reach() const override { return {1, 1, 1}; }

    /// Plane by plane, so that the three slopes stay in the cache.
    void apply(const VoxelView& input, const VoxelSpan& output) const override {
        Voxels slope{SampleType::f32,
                     {output.box.low, {output.box.low[0] + 1, output.box.high[1], output.box.high[2]}}};
        for (; slope.box.low[0] < output.box.high[0]; slope.box = slope.box.moved({1, 0, 0})) {
            const VoxelSpan plane = output.part(slope.box);
            differentiate(0, input, plane);
            differentiate(1, input, slope.span());
            combine_into(plane, slope.view(), [](float z, float y) { return z * z + y * y; });
            differentiate(2, input, slope.span());
            combine_into(plane, slope.view(),
                         [](float squares, float x) { return std::sqrt(squares + x * x); });
        }
    }

private:
    static void differentiate(std::size_t axis, const VoxelView& input, const VoxelSpan& output) {
        const AxisWeights weights = per_axis(
            [&](auto i) { return i == axis ? std::vector<float>{-1, 0, 1} : std::vector<float>{1, 2, 1}; });
        apply_separably(weighted_sum_kernel(), weights, input, output);
    }
};

}  // namespace

Index3 gaussian_radius(const Sigmas& sigma) {
    return per_axis([&](auto i) { return std::lround(4 * sigma[i]); });
}

Chain mean(const Index3& radius) {
    AxisWeights weights = box_weights(radius);
    for (std::vector<float>& along : weights) {
        std::ranges::fill(along, 1 / static_cast<float>(along.size()));
    }
    return {std::make_shared<Smoothing>(std::move(weights))};
}

Chain gaussian(const Sigmas& sigma) {
    return {std::make_shared<Smoothing>(gaussian_weights(sigma, gaussian_radius(sigma)))};
}

Chain sharpen(const Sigmas& sigma, double amount) {
    return {std::make_shared<Smoothing>(gaussian_weights(sigma, gaussian_radius(sigma)),
                                        static_cast<float>(amount))};
}

Chain edge() {
    return {std::make_shared<Edge>()};
}

}  // namespace fccd::volume
