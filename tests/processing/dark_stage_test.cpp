#include "processing/fastccd/dark_stage.h"

#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/simd_targets.h"

namespace fccd {
namespace {

using Image = std::vector<std::uint16_t>;

class Darks : public test::OnEveryTarget {
protected:
    void add(const Image& image, const FrameHeader& header = {}) {
        Buffer result;
        stage.process(test::item_for(geometry, image, header).bytes(), result);
    }

    Geometry geometry{1152, 4};
    DarkStage stage{geometry};
};

TEST_P(Darks, SumsEachGainRangeApartAndLeavesOutBadWords) {
    std::mt19937 random{2};
    std::array<std::vector<std::vector<double>>, 3> samples;
    samples.fill(std::vector<std::vector<double>>(geometry.pixels()));
    for (int frame = 0; frame < 150; ++frame) {
        Image image(geometry.pixels());
        for (std::size_t pixel = 0; pixel < image.size(); ++pixel) {
            const std::uint16_t word = image[pixel] = static_cast<std::uint16_t>(random());
            if ((word & 0x2000) == 0) {
                samples.at(std::array{0, 0, 1, 2}.at(word >> 14))[pixel].push_back(word & 0x1FFF);
            }
        }
        add(image);
    }
    for (std::size_t range = 0; range < samples.size(); ++range) {
        const Dark::Range images = dark_images(geometry, stage.take_sums(range));
        for (std::size_t pixel = 0; pixel < geometry.pixels(); ++pixel) {
            const std::vector<double>& values = samples.at(range)[pixel];
            const auto count = static_cast<double>(values.size());
            const double mean = std::reduce(values.begin(), values.end()) / count;
            const double squares =
                std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count;
            ASSERT_FLOAT_EQ(images.mean[pixel], static_cast<float>(mean));
            ASSERT_FLOAT_EQ(images.noise[pixel], static_cast<float>(std::sqrt(squares - mean * mean)));
        }
    }
}

TEST_P(Darks, FullScaleFramesDoNotOverflow) {
    for (int frame = 0; frame < 300; ++frame) {
        add(Image(geometry.pixels(), 8191));
    }
    const DarkSums sums = stage.take_sums(0);
    EXPECT_EQ(sums.samples[7], 300U);
    EXPECT_EQ(sums.squares[7], std::uint64_t{300} * 8191 * 8191);
    EXPECT_EQ(dark_images(geometry, sums).noise[7], 0);
}

TEST_P(Darks, LeavesOutPartialFrames) {
    add(Image(geometry.pixels(), 10));
    add(Image(geometry.pixels(), 5000), {.lost = 1});
    add(Image(geometry.pixels(), 20));
    EXPECT_EQ(dark_images(geometry, stage.take_sums(0)).mean, std::vector<float>(geometry.pixels(), 15));
}

TEST_P(Darks, FindsOneHitAStuckPixelAndANoisyOne) {
    std::mt19937 random{3};
    std::normal_distribution<float> noise{4100, 6};
    for (int frame = 0; frame < 100; ++frame) {
        Image image(geometry.pixels());
        std::ranges::generate(image, [&] { return static_cast<std::uint16_t>(noise(random)); });
        image[10] += frame == 40 ? 200 : 0;
        image[20] = 4000;
        image[30] = frame % 2 == 0 ? 4000 : 4200;
        add(image);
    }
    const DarkSums sums = stage.take_sums(0);
    const PixelSurvey survey = survey_pixels(geometry, sums, dark_images(geometry, sums));

    std::vector<std::uint32_t> expected(geometry.pixels());
    expected[10] = expected[30] = Dark::noisy;
    expected[20] = Dark::dead;
    EXPECT_EQ(survey.pixel_mask, expected);
    EXPECT_EQ(survey.hit, 1U);
}

INSTANTIATE_TEST_SUITE_P(Simd, Darks, test::simd_targets(), test::target_name);

}  // namespace
}  // namespace fccd
