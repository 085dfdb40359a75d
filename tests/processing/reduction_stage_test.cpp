#include "processing/fastccd/reduction_stage.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "processing/fastccd/kernels.h"
#include "tests/support/simd_targets.h"

namespace fccd {
namespace {

using Image = std::vector<std::uint16_t>;
constexpr double sigma = 3.5;

/// Some pixels lack a coarse dark, and a few lack any.
Dark random_dark(const Geometry& geometry, std::mt19937& random) {
    Dark dark{geometry, {}, std::vector<std::uint32_t>(geometry.pixels())};
    std::uniform_real_distribution<float> level{3900, 4300};
    for (const std::size_t range : {0, 1}) {
        for (std::size_t pixel = 0; pixel < geometry.pixels(); ++pixel) {
            const bool known = random() % (range == 0 ? 5000 : 4) != 0;
            dark.ranges.at(range).mean.push_back(known ? std::round(level(random) * 4) / 4 : NAN);
            dark.ranges.at(range).noise.push_back(known ? static_cast<float>(random() % 8) : NAN);
        }
    }
    return dark;
}

/// The first hits lie right at the threshold. `odd` is the share of words with gain or bad bits.
Image random_image(const Dark& dark, double occupancy, double odd, std::mt19937& random) {
    Image image;
    std::uniform_real_distribution<double> chance;
    for (std::size_t pixel = 0; pixel < dark.geometry.pixels(); ++pixel) {
        const double edge = dark.ranges[0].mean[pixel] + sigma * dark.ranges[0].noise[pixel];
        const auto least_kept = static_cast<unsigned>(std::isnan(edge) ? 4100 : std::ceil(edge));
        const unsigned word = chance(random) < occupancy ? least_kept + random() % 2 * (random() % 3000)
                                                         : least_kept - 1 - random() % 20;
        image.push_back(static_cast<std::uint16_t>(chance(random) < odd ? random() : word));
    }
    return image;
}

/// The reduction's rule for one pixel, straight from its definition. NaN is unknown.
double corrected(const Dark& dark, std::size_t pixel, std::uint16_t word) {
    const std::size_t range = word >= 0xC000 ? 2 : static_cast<std::size_t>(word >= 0x8000);
    const std::vector<float>& own = dark.ranges.at(range).mean;
    const double mean = own.empty() || std::isnan(own[pixel]) ? dark.ranges[0].mean[pixel] : own[pixel];
    return (word & 0x2000) != 0 ? NAN
                                : ((word & 0x1FFF) - std::floor(mean + 0.5)) * std::array{1, 4, 8}.at(range);
}

struct Sparse {
    std::vector<std::uint32_t> index;
    Image intensity;
    std::vector<std::uint32_t> unknown;
};

Sparse plain_sparse(const Dark& dark, const Image& image) {
    Sparse sparse;
    for (std::uint32_t pixel = 0; pixel < image.size(); ++pixel) {
        const double value = corrected(dark, pixel, image[pixel]);
        const double threshold = dark.ranges[0].mean[pixel] + sigma * dark.ranges[0].noise[pixel];
        if (std::isnan(value)) {
            sparse.unknown.push_back(pixel);
        } else if (value > 0 && (image[pixel] >= 0x8000 || (image[pixel] & 0x1FFF) >= threshold)) {
            sparse.index.push_back(pixel);
            sparse.intensity.push_back(static_cast<std::uint16_t>(value));
        }
    }
    return sparse;
}

class Reduction : public test::OnEveryTarget {
protected:
    ReducedFrame reduce(ReductionStage& stage, const Geometry& geometry, const Image& image,
                        const FrameHeader& header = {}) {
        result_.clear();
        stage.process(test::item_for(geometry, image, header).bytes(), result_);
        return view_reduction(result_.bytes(), gaps_);
    }

    [[nodiscard]] Counters counters() const { return from_bytes<ReductionHeader>(result_.bytes()).counters; }

    void expect_as_plain(ReductionStage& stage, const Dark& dark, const Image& image) {
        const ReducedFrame frame = reduce(stage, dark.geometry, image);
        const Sparse expected = plain_sparse(dark, image);
        std::vector<std::uint32_t> unknown;
        for (std::size_t i = 0; i < frame.flagged_index.size(); ++i) {
            if ((frame.flagged_word[i] & 0x2000) != 0) {
                unknown.push_back(frame.flagged_index[i]);
            }
        }
        EXPECT_TRUE(std::ranges::equal(frame.index, expected.index));
        EXPECT_TRUE(std::ranges::equal(frame.intensity, expected.intensity));
        EXPECT_EQ(unknown, expected.unknown);
    }

    std::mt19937 random{1};

private:
    Buffer result_;
    std::vector<PacketRange> gaps_;
};

TEST_P(Reduction, RunsOnTheTargetAskedFor) {
    EXPECT_EQ(kernels::simd_target(), hwy::TargetName(GetParam()));
}

TEST_P(Reduction, DescramblesEveryWidth) {
    for (std::size_t columns = 960; columns <= Geometry::max_columns; columns += 96) {
        const Geometry geometry{columns, 6};
        Image image(geometry.pixels());
        std::ranges::generate(image, [&] { return static_cast<std::uint16_t>(random()); });
        ReductionStage stage{geometry, {.storage = Storage::raw}, nullptr};
        EXPECT_TRUE(std::ranges::equal(reduce(stage, geometry, image).raw, image)) << columns;
    }
}

TEST_P(Reduction, SparseEqualsThePlainRule) {
    for (const Geometry geometry :
         {Geometry{960, 92}, Geometry{1056, 2}, Geometry{1152, 30}, Geometry{1536, 8}}) {
        const Dark dark = random_dark(geometry, random);
        ReductionStage stage{geometry, {.sigma = sigma}, &dark};
        for (const double occupancy : {1.0, 0.0, 0.002, 0.025, 0.125, 0.6}) {
            for (const double odd : {0.0, 0.003, 1.0}) {
                SCOPED_TRACE(std::format("{}, occupancy {}, odd {}", geometry.text(), occupancy, odd));
                expect_as_plain(stage, dark, random_image(dark, occupancy, odd, random));
            }
        }
    }
}

TEST_P(Reduction, DenseEqualsThePlainRule) {
    const Dark dark = random_dark({1152, 20}, random);
    const Image image = random_image(dark, 0.125, 0.01, random);
    ReductionStage stage{dark.geometry, {.storage = Storage::dense}, &dark};
    const ReducedFrame frame = reduce(stage, dark.geometry, image);
    for (std::size_t pixel = 0; pixel < image.size(); ++pixel) {
        const double expected = corrected(dark, pixel, image[pixel]);
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(frame.dense[pixel]) : frame.dense[pixel] == expected)
            << pixel;
    }
}

TEST_P(Reduction, CountsAndKeepsTheWordsThatAreInDoubt) {
    const Geometry geometry{960, 2};
    const Dark::Range flat{std::vector<float>(geometry.pixels(), 100),
                           std::vector<float>(geometry.pixels(), 5)};
    const Dark dark{geometry, {flat, flat}, std::vector<std::uint32_t>(geometry.pixels())};
    Image image(geometry.pixels(), 100);
    std::ranges::copy(Image{0x8000 + 150, 0xC000 + 150, 0x4000 + 150, 0x2000 + 150, 0x8000 + 50, 0x9FFF},
                      image.begin());
    ReductionStage stage{geometry, {.multipliers{1, 9, 8}}, &dark};

    const ReducedFrame frame = reduce(stage, geometry, image);

    EXPECT_TRUE(std::ranges::equal(frame.index, std::array{0U, 1U, 2U, 5U}));
    EXPECT_TRUE(std::ranges::equal(frame.intensity, std::array{450, 400, 50, 65535}));
    EXPECT_TRUE(std::ranges::equal(frame.flagged_word, std::span{image}.subspan(1, 5)));
    EXPECT_EQ(counters().pixels_coarse, 4U);
    EXPECT_EQ(counters().pixels_without_dark, 1U);
    EXPECT_EQ(counters().pixels_gain_code_01, 1U);
    EXPECT_EQ(counters().pixels_bad, 1U);
    EXPECT_EQ(counters().pixels_clamped, 2U);
}

INSTANTIATE_TEST_SUITE_P(Simd, Reduction, test::simd_targets(), test::target_name);

}  // namespace
}  // namespace fccd
