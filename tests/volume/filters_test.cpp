#include "processing/volume/filters.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "processing/volume/filtering.h"
#include "processing/volume/recipe.h"

namespace fccd::volume {
namespace {

template <typename T>
Voxels random_voxels(SampleType type, const Index3& size) {
    std::mt19937_64 random{5};  // NOLINT(bugprone-random-generator-seed)
    Voxels voxels{type, {{}, size}};
    std::ranges::generate(view_as<T>(std::span{voxels.bytes}),
                          [&] { return static_cast<T>(static_cast<std::int64_t>(random())); });
    return voxels;
}

Voxels filtered(const Voxels& input, const Chain& chain) {
    Voxels output{output_type(chain, input.type), input.box};
    filter_array(input.view(), chain, output.span());
    return output;
}

template <typename T>
T nearest(const Voxels& voxels, const Index3& place) {
    const Index3 at =
        per_axis([&](auto i) { return std::clamp(place[i], voxels.box.low[i], voxels.box.high[i] - 1); });
    return *voxels.view().at<T>(at[0], at[1], at[2]);
}

template <typename T>
void expect_ranks(SampleType type, const Index3& size, const Index3& radius) {
    const Voxels input = random_voxels<T>(type, size);
    const std::array results{filtered(input, minimum(radius)), filtered(input, median(radius)),
                             filtered(input, maximum(radius))};
    std::size_t wrong = 0;
    input.box.for_each([&](const Index3& place) {
        std::vector<T> window;
        Box3::of_cell(place, {1, 1, 1}).grown(radius).for_each([&](const Index3& at) {
            window.push_back(nearest<T>(input, at));
        });
        std::ranges::sort(window);
        for (std::size_t i = 0; i < results.size(); ++i) {
            wrong += nearest<T>(results[i], place) == window[i * (window.size() / 2)] ? 0 : 1;
        }
    });
    EXPECT_EQ(wrong, 0U) << static_cast<int>(type) << ' ' << format_axes(size) << ' ' << format_axes(radius);
}

TEST(Filters, RanksAreThoseOfTheSortedWindowForEveryTypeAndInstructionSet) {
    const std::int64_t supported = hwy::SupportedTargets();
    // The better a target, the lower its bit.
    for (const std::int64_t best : {1LL, HWY_AVX2, 2 * HWY_AVX2}) {
        hwy::SetSupportedTargetsForTest(supported & ~(best - 1));
        for (const auto& [size, radius] :
             std::initializer_list<std::pair<Index3, Index3>>{{{3, 4, 1030}, {1, 1, 1}},
                                                              {{4, 5, 3}, {1, 1, 1}},
                                                              {{1, 1, 1}, {1, 1, 1}},
                                                              {{3, 6, 70}, {0, 2, 1}},
                                                              {{2, 2, 65}, {3, 3, 3}}}) {
            expect_ranks<std::uint8_t>(SampleType::u8, size, radius);
            expect_ranks<std::int8_t>(SampleType::i8, size, radius);
            expect_ranks<std::uint16_t>(SampleType::u16, size, radius);
            expect_ranks<std::int32_t>(SampleType::i32, size, radius);
            expect_ranks<std::uint64_t>(SampleType::u64, size, radius);
            expect_ranks<float>(SampleType::f32, size, radius);
            expect_ranks<double>(SampleType::f64, size, radius);
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

/// Takes the voxel two rows up.
class Shift : public Filter {
public:
    [[nodiscard]] Index3 reach() const override { return {0, 2, 0}; }
    [[nodiscard]] SampleType output_type(SampleType given) const override { return given; }
    void apply(const VoxelView& input, const VoxelSpan& output) const override {
        copy_voxels(input.moved({0, 2, 0}), output);
    }
};

TEST(Filters, ACallersOwnTakesItsPlaceInAChainOnPartOfAnArray) {
    const Voxels input = random_voxels<std::uint16_t>(SampleType::u16, {5, 9, 40});
    Settings settings{"volume filter"};
    settings.set("op", "custom,median");
    const auto shift = std::make_shared<Shift>();
    const Voxels part{SampleType::u16, Box3{{1, 1, 7}, {4, 9, 20}}};
    filter_array(input.view(), chain_from(settings, {1, 1, 1}, {shift, shift}), part.span());

    const Voxels before_last = filtered(filtered(input, {shift}), median({1, 1, 1}));
    part.box.for_each([&](const Index3& at) {
        ASSERT_EQ(nearest<std::uint16_t>(part, at),
                  nearest<std::uint16_t>(before_last, {at[0], at[1] - 2, at[2]}));
    });
}

}  // namespace
}  // namespace fccd::volume
