#include <cmath>
#include <random>

#include "gui/widgets/curve.h"
#include "tests/gui/driver.h"

namespace fccd::gui {
namespace {

QRgb rgb_of(Colour colour) {
    return qRgb(colour[0], colour[1], colour[2]);
}

bool contains(const QImage& picture, Colour colour) {
    const std::span pixels{reinterpret_cast<const QRgb*>(picture.bits()),
                           static_cast<std::size_t>(picture.sizeInBytes()) / 4};
    return std::ranges::contains(pixels, rgb_of(colour));
}

TEST(ImageView, HidesNeitherAPhotonNorAnUnknownPixelAtAnySize) {
    std::mt19937 random{4};  // NOLINT(bugprone-random-generator-seed)
    const auto up_to = [&](std::size_t most) {
        return std::uniform_int_distribution<std::size_t>{0, most}(random);
    };
    for (int trial = 0; trial < 300; ++trial) {
        Image image{1 + up_to(1500), 1 + up_to(trial % 2 == 0 ? 20 : 700)};
        image.values.resize(image.columns * image.rows);
        const bool unknown = trial % 3 == 0;
        // The corners are where rounding would lose it.
        image.values[std::array{std::size_t{0}, image.values.size() - 1, up_to(image.values.size() - 1)}.at(
            up_to(2))] = unknown ? NAN : 300;

        ImageView view;
        view.resize(120 + static_cast<int>(up_to(500)), 100 + static_cast<int>(up_to(400)));
        view.set_scale({.limits{0, 300}, .logarithmic = trial % 5 == 0});
        view.set_image(std::make_shared<const Image>(image));
        ASSERT_TRUE(
            contains(view.grab().toImage(), unknown ? unknown_colour : colour_at(ColourMap::viridis, 1)))
            << image.columns << 'x' << image.rows << " in " << view.width() << 'x' << view.height();
    }
}

TEST(ImageView, DrawsEachValueInTheColourThatTheBarGivesIt) {
    const Image ramp{5, 1, {1, 10, 100, 1000, 5000}};
    for (const bool logarithmic : {false, true}) {
        const ColourScale scale{ColourMap::grey, {1, 1000}, logarithmic};
        std::array<std::uint32_t, 10> pixels{};
        paint_image(ramp, scale, {pixels, pixels.size(), {0, 0}, 0.5});
        const auto expected = logarithmic ? std::array{0, 85, 170, 255, 255} : std::array{0, 2, 25, 255, 255};
        for (std::size_t x = 0; x < pixels.size(); ++x) {
            EXPECT_NEAR(qRed(pixels.at(x)), expected.at(x / 2), 1);
            EXPECT_NEAR(std::min(scale.position_of(ramp.values[x / 2]), 1.0) * 255, expected.at(x / 2), 1);
        }
    }
}

TEST(Curves, KeepTheirOwnXInCsvAndQuoteTheirNames) {
    const std::vector<Curve> curves{
        {"a \"1\"", {1, 2}, {0.5, NAN}, {0.1, 0.2}}, {"b", {1, 2}, {3, 4}}, {"c", {7}, {8}}};
    EXPECT_EQ(curves_as_csv(curves, {"t"}, {"g"}), R"("t","g: a ""1""","Error of g: a ""1""","g: b","t","g: c"
1,0.5,0.1,3,7,8
2,nan,0.2,4,,
)");
}

}  // namespace
}  // namespace fccd::gui
