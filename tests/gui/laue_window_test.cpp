#include "gui/own_process.h"
#include "processing/laue/result_file.h"
#include "tests/gui/driver.h"

namespace fccd::test {
namespace {

using testing::HasSubstr;

TEST(LaueWindow, FillsInAsTheScanRunsAndShowsThePatternOfAClickedPoint) {
    const ScratchFolder folder;
    run_fccd({"laue", "simulate", "--scan=3x2", "--det=70,260,250,0.3,-0.2,0.3,512,512", "--out",
              name_of(folder / "made")});
    std::vector<std::filesystem::path> images;
    for (const auto& entry : std::filesystem::directory_iterator{folder / "made"}) {
        if (entry.path().extension() == ".tif") {
            images.push_back(entry.path());
        }
    }
    std::ranges::sort(images);
    ASSERT_EQ(images.size(), 6U);
    std::filesystem::create_directory(folder / "scan");
    const auto deliver = [&](std::span<const std::filesystem::path> some) {
        for (const auto& image : some) {
            std::filesystem::rename(image, folder / "scan" / image.filename());
        }
    };
    deliver(std::span{images}.first(2));

    QProcess indexer;
    gui::prepare_own_process(
        indexer, {"laue", "index", name_of(folder / "scan"), "--watch", "--scan=3x2", "--phase=Ni", "--det",
                  name_of(folder / "made/detector.det"), "--out", name_of(folder / "r.h5")});
    indexer.start();
    wait_until([&] { return laue::ResultFile::is_result(folder / "r.h5"); });
    const Driver driver{{.file = folder / "r.h5"}};
    driver.choose("map", "Peaks");
    const auto filled = [&] {
        return std::ranges::count_if(driver.view().image().values, [](float peaks) { return peaks > 0; });
    };
    wait_until([&] { return filled() == 2; });
    EXPECT_EQ(driver.text("scan progress"), "2 of 6 points, 2 indexed. The scan goes on.");
    deliver(std::span{images}.subspan(2));
    wait_until([&] { return filled() == 6 && driver.text("scan progress") == "6 of 6 points, 6 indexed."; });
    indexer.waitForFinished();

    QTest::mouseClick(&driver.view(), Qt::LeftButton, {},
                      driver.view().transform().map(QPointF{1.5, 1.5}).toPoint());
    EXPECT_THAT(driver.text("point"),
                testing::AllOf(HasSubstr(images[4].filename()), HasSubstr("Grain 1: Ni"),
                               HasSubstr(std::format("{} peaks", driver.view().image().at(1, 1)))));
    EXPECT_EQ(driver.find<gui::ImageView>("pattern").image_size(), (QSize{512, 512}));
}

}  // namespace
}  // namespace fccd::test
