#include <cmath>

#include "gui/widgets/plot.h"
#include "tests/gui/driver.h"

namespace fccd::test {
namespace {

using testing::HasSubstr;

void set_geometry(const Driver& driver) {
    driver.raise("XPCS");
    driver.choose("Xpcs1:Enable", "On");
    for (const auto& [name, text] :
         {std::pair{"Distance", "4"}, {"Energy", "8"}, {"BeamY", "45.5"}, {"Rings", "4"}}) {
        driver.type(QString{"Xpcs1:"} + name, text);
    }
    QTest::qWait(30);
}

TEST(XpcsPanels, TurnWhatIsDraggedOnTheImageIntoTheQmap) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    take_darks(driver);
    set_geometry(driver);
    driver.click("edit rings");
    wait_until([&] { return driver.window->has_picture(); });
    driver.view().zoom(6, driver.view().transform().map(QPointF{480, 46}));
    const auto number = [&](const char* name) { return std::stod(daemon.text(name)); };
    const auto label_at = [&](std::size_t column, std::size_t row) {
        const auto labels = daemon.station().array("Xpcs1:Labels");
        return labels->values.empty() ? -1 : labels->at(column, row);
    };

    driver.drag_on_image({480, 46}, {470, 50});
    EXPECT_NEAR(number("Xpcs1:BeamX"), 469.5, 0.4);
    EXPECT_NEAR(number("Xpcs1:BeamY"), 49.5, 0.4);
    QTest::qWait(30);
    driver.drag_on_image({510, 50}, {490, 50});
    const double q_of_20_pixels = 2 * M_PI / (12.39842 / 8) * 20 * 30e-6 / 4;
    EXPECT_NEAR(number("Xpcs1:QMin"), q_of_20_pixels, 0.03 * q_of_20_pixels);
    wait_until([&] { return label_at(485, 50) == 0 && label_at(495, 50) == 1; });

    driver.click("mask Box");
    driver.drag_on_image({520, 10}, {530, 20});
    EXPECT_EQ(daemon.text("Xpcs1:Mask"), "rect 520 10 529 19");
    wait_until([&] { return label_at(529, 19) == 0 && label_at(530, 19) == 1; });
    QTest::qWait(30);
    driver.drag_on_image({525, 10}, {525, 70});
    EXPECT_EQ(daemon.text("Xpcs1:Mask"), "rect 520 70 529 79");
    driver.click("mask Undo");
    EXPECT_EQ(daemon.text("Xpcs1:Mask"), "");
}

TEST(XpcsPanels, ShowLiveWhatTheResultFileThenHolds) {
    const LocalDaemon daemon{"", "speckle"};
    std::vector<gui::Curve> live;
    {
        const Driver driver{{.station = &daemon.station()}};
        take_darks(driver);
        set_geometry(driver);
        driver.raise("g2");
        driver.raise("Acquire");
        start_run(driver, 300);
        wait_until([&] {
            return !daemon.text("Xpcs1:FullFileName_RBV").empty() &&
                   driver.text("xpcs summary").starts_with("300 frames");
        });
        driver.type("Xpcs1:Bin", "4");
        const auto& plot = driver.find<gui::Plot>("g2");
        wait_until([&] {
            return !plot.curves().empty() && plot.curves()[0].name.starts_with("bin 4") &&
                   driver.text("xpcs summary").contains("Bin 4: τ");
        });
        live = plot.curves();
        driver.raise("Two-time");
        wait_until([&] { return driver.find<gui::ImageView>("TwoTime").image().rows == 300; });
    }
    // The emulator's speckle has the contrast 1/4.
    EXPECT_NEAR(live.at(0).y.front(), 1.24, 0.03);
    EXPECT_NEAR(live.at(1).y.back(), 1, 0.01);

    const Driver driver{{.file = daemon.text("Xpcs1:FullFileName_RBV")}};
    driver.type("Xpcs1:Bin", "4");
    const auto& plot = driver.find<gui::Plot>("g2");
    wait_until([&] { return !plot.curves().empty() && plot.curves()[0].name.starts_with("bin 4"); });
    EXPECT_EQ(plot.curves()[0].y, live[0].y);
    EXPECT_EQ(plot.curves()[0].error, live[0].error);
    EXPECT_THAT(driver.text("xpcs summary"), HasSubstr("D = "));
}

}  // namespace
}  // namespace fccd::test
