#include <QApplication>
#include <QCheckBox>
#include <QPlainTextEdit>
#include <QRegularExpression>

#include "gui/own_process.h"
#include "gui/widgets/levels_bar.h"
#include "gui/widgets/plot.h"
#include "processing/core/text.h"
#include "processing/fastccd/run_reader.h"
#include "tests/gui/driver.h"

namespace fccd::test {
namespace {

/// A dark, and a capture of 20 frames of which number 5 is missing.
class FileWindow : public testing::Test {
protected:
    FileWindow() {
        run_fccd(
            {"emulate", geometry, "--scene=dark", "--frames=20", "--out", name_of(folder / "dark.pcap")});
        run_fccd({"dark", name_of(folder / "dark.pcap"), geometry, "--out", dark});
        run_fccd(
            {"emulate", geometry, "--scene=speckle", "--frames=20", "--faults=skip@5", "--out", capture});
    }

    std::filesystem::path replay(const QString& storage) {
        const std::filesystem::path path = folder / (storage + ".h5").toStdString();
        run_fccd({"replay", capture, geometry, "--dark", dark, "--storage", storage, "--out", name_of(path)},
                 3);
        return path;
    }

    static void go_to(const Driver& driver, int frame) {
        driver.type("frame number", QString::number(frame));
        wait_until([&] { return split(driver.text("caption"), " ,").at(1) == std::to_string(frame); });
    }

    ScratchFolder folder;
    QString geometry = "--geometry=960x92";
    QString dark = name_of(folder / "dark.h5");
    QString capture = name_of(folder / "lit.pcap");
};

TEST_F(FileWindow, ShowsEachFrameOfEachStorageAndAMissingOneAsUnknown) {
    std::vector<float> thresholded;
    for (const char* storage : {"sparse", "dense", "raw"}) {
        RunReader run{replay(storage)};
        const Driver driver{{.file = folder / std::format("{}.h5", storage)}};
        EXPECT_EQ(driver.text("banner text"), "Frames were lost: 0 partial, 1 missing");
        go_to(driver, 17);
        if (run.storage() == Storage::raw) {
            driver.choose("view", "Raw");
        }
        std::vector<float> scratch;
        EXPECT_TRUE(std::ranges::equal(driver.view().image().values, run.values_of(run.read(17), scratch)))
            << storage;
        if (run.storage() == Storage::sparse) {
            thresholded = driver.view().image().values;
        } else if (run.storage() == Storage::dense) {
            driver.choose("view", "Thresholded");
            EXPECT_EQ(driver.view().image().values, thresholded);
        }

        go_to(driver, 5);
        EXPECT_EQ(driver.text("caption"), "Frame 5, missing");
        const QImage picture = driver.view().grab().toImage();
        EXPECT_EQ(picture.pixelColor(picture.rect().center()), QColor{Qt::magenta});
    }
}

TEST_F(FileWindow, MeasuresARegionInEveryFrameThatItPlaysAndExportsTheCurve) {
    RunReader run{replay("sparse")};
    const Driver driver{{.file = folder / "sparse.h5"}};
    driver.raise("Regions");
    driver.view().zoom(10, driver.view().transform().map(QPointF{480, 46}));
    driver.click("add region");
    driver.drag_on_image({470, 40}, {490, 50});
    QTest::keyClick(&driver.view(), Qt::Key_Space);
    auto& plot = driver.find<gui::Plot>("regions over time");
    wait_until([&] { return !plot.curves().empty() && plot.curves()[0].x.size() == 20; });

    std::string expected = "\"Frame\",\"Sum: region 1\"\n";
    for (std::uint64_t index = 0; index < 20; ++index) {
        const ReducedFrame frame = run.read(index);
        int sum = 0;
        for (std::size_t i = 0; i < frame.index.size(); ++i) {
            const bool inside =
                frame.index[i] % 960 >= 470 && frame.index[i] % 960 < 490 && frame.index[i] / 960 / 10 == 4;
            sum += inside ? frame.intensity[i] : 0;
        }
        expected += std::format("{},{}\n", index, index == 5 ? "nan" : std::to_string(sum));
    }
    name_next_file(folder / "curve");
    plot.export_curves();
    EXPECT_EQ(read_file(folder / "curve.csv", 9999), expected);
}

TEST_F(FileWindow, ReadsOutAndProfilesThePixelsUnderTheMouse) {
    const Driver driver{{.file = dark.toStdString()}};
    const Image& image = driver.view().image();
    ASSERT_EQ(image.rows, 92U);
    driver.view().zoom(10, driver.view().transform().map(QPointF{480, 46}));
    driver.raise("Profile");
    driver.click("draw line");
    driver.drag_on_image({470.5, 44.5}, {489.5, 44.5});
    const auto row = std::span{image.values}.subspan(44 * 960 + 470, 20);
    EXPECT_THAT(driver.find<gui::Plot>("profile").curves().at(0).y, testing::ElementsAreArray(row));
    EXPECT_EQ(driver.text("cursor"), std::format("Column 489, row 44: {:.5g}", row.back()));
}

TEST_F(FileWindow, TakesDraggedLimitsAndExportsThePicture) {
    const Driver driver{{.file = replay("sparse")}};
    wait_until([&] { return driver.window->has_picture(); });
    auto& levels = driver.find<gui::LevelsBar>("levels");
    const QImage before = driver.view().grab().toImage();
    drag(levels, {10, 20}, {10, levels.height_of(100)});
    EXPECT_FALSE(driver.find<QCheckBox>("auto").isChecked());
    EXPECT_NEAR(levels.height_of(100), 8 + (levels.height() - 16) * 0.35 / 1.5, 10);
    EXPECT_NE(driver.view().grab().toImage(), before);

    name_next_file(folder / "picture.png");
    driver.find<QAction>("export picture").trigger();
    const QImage shown = driver.view().grab().toImage();
    EXPECT_EQ(QImage{name_of(folder / "picture.png")}.copy(shown.rect()).convertToFormat(shown.format()),
              shown);
}

TEST_F(FileWindow, AddsUpTheWholeRun) {
    RunReader run{replay("sparse")};
    const Driver driver{{.file = folder / "sparse.h5"}};
    std::vector<float> sum(run.geometry().pixels());
    for (std::uint64_t index = 0; index < run.frames(); ++index) {
        const ReducedFrame frame = run.read(index);
        for (std::size_t i = 0; i < frame.index.size(); ++i) {
            sum[frame.index[i]] += static_cast<float>(frame.intensity[i]);
        }
    }
    wait_until([&] { return driver.window->has_picture(); });
    driver.choose("view", "Running sum");
    wait_until([&] { return driver.text("caption") == "Sum of 19 frames"; });
    EXPECT_EQ(driver.view().image().values, sum);
}

TEST_F(FileWindow, FollowsARunThatIsBeingWritten) {
    QProcess receiver;
    gui::prepare_own_process(receiver, {"acquire", geometry, "--listen=127.0.0.1:0", "--ring-mib=32",
                                        "--dark", dark, "--out", name_of(folder / "live.h5")});
    receiver.start();
    QString log;
    wait_until([&] {
        return (log += receiver.readAllStandardError()).contains("listening on") && log.endsWith('\n');
    });
    const QString address = log.section("listening on ", 1).section(QRegularExpression{"[ ,\n]"}, 0, 0);
    QProcess camera;
    gui::prepare_own_process(camera, {"emulate", geometry, "--to", address, "--frames=3000"});
    camera.start();
    wait_until([&] { return std::filesystem::exists(folder / "live.h5"); });
    const Driver driver{{.file = folder / "live.h5"}};
    wait_until([&] { return driver.window->figures().pictures >= 3; });
    EXPECT_EQ(driver.text("File1:Ending_RBV"), "it is still being written");
    for (QProcess* process : {&receiver, &camera}) {
        process->terminate();
        process->waitForFinished();
    }
    wait_until([&] { return !driver.find("follow").isVisible(); });
    const std::string caption = std::format("Frame {}", RunReader{folder / "live.h5"}.frames() - 1);
    wait_until([&] { return driver.text("caption").starts_with(caption); });
}

TEST_F(FileWindow, ReplaysACaptureAndOpensTheResult) {
    const Driver driver{{}};
    QTest::keySequence(driver.window, QKeySequence{"Ctrl+R"});
    driver.type("capture", capture);
    driver.type("dark", dark);
    driver.type("out", name_of(folder / "run.h5"));
    driver.click("start");
    const auto* output = driver.find("replay").findChild<QPlainTextEdit*>();
    wait_until([&] { return output->toPlainText().contains("needs --geometry"); });

    driver.type("geometry", "960x92");
    driver.click("start");
    wait_until([] {
        return std::ranges::any_of(QApplication::topLevelWidgets(), [](QWidget* widget) {
            const auto* window = dynamic_cast<gui::Window*>(widget);
            return window != nullptr && window->windowTitle() == "run.h5 - fccd" && window->has_picture();
        });
    });
    EXPECT_EQ(RunReader{folder / "run.h5"}.frames(), 20U);
}

}  // namespace
}  // namespace fccd::test
