#include "processing/core/measure.h"

#include <gmock/gmock.h>

#include "processing/core/colour_map.h"

namespace fccd {
namespace {

using testing::ElementsAre;
using testing::IsNan;

Image small_image() {
    return {4, 3, {1, 2, 3, 4, 5, NAN, 7, 8, 9, 10, 11, 12}};
}

TEST(Measure, LeavesUnknownPixelsOutOfABoxAndCountsThem) {
    const BoxStatistics box = measure_box(small_image(), {3, 2}, {1, -5});
    EXPECT_EQ(std::pair(box.known, box.unknown), std::pair(3UL, 1UL));
    EXPECT_THAT((std::array{box.sum, box.mean, box.greatest}), ElementsAre(12, 4, 7));
    EXPECT_NEAR(box.sigma, std::sqrt(14.0 / 3), 1e-12);
    EXPECT_THAT(measure_box(small_image(), {1, 1}, {2, 2}).sum, IsNan());
}

TEST(Measure, ProfilesAlongALineAndAveragesAcrossIt) {
    EXPECT_THAT(line_profile(small_image(), {2.5, 1.5}, {-0.5, 1.5}, 1), ElementsAre(7, IsNan(), 5, IsNan()));
    EXPECT_THAT(line_profile(small_image(), {1.5, 0.5}, {1.5, 2.5}, 3), ElementsAre(2, 6, 10));
}

TEST(RobustLimits, IgnoreAHotPixelButNotALonePhoton) {
    std::vector<float> values(100'000);
    values[12'345] = 320;
    EXPECT_EQ(robust_limits(values), (Limits{0, 320}));

    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<float>(i % 10);
    }
    values[0] = 1e6;
    values[13] = NAN;
    EXPECT_EQ(robust_limits(values), (Limits{0, 9}));
}

}  // namespace
}  // namespace fccd
