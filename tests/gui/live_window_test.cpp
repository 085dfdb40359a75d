#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <QComboBox>
#include <QDockWidget>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <fstream>
#include <random>

#include "epics/remote_station.h"
#include "gui/own_process.h"
#include "gui/widgets/plot.h"
#include "processing/fastccd/run_reader.h"
#include "tests/gui/driver.h"

namespace fccd::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::vector<float> stored_frame(RunReader& run, std::uint64_t index) {
    std::vector<float> values;
    std::ignore = run.values_of(run.read(index), values);
    return values;
}

TEST(LiveWindow, TakesDarksAndARunAndShowsWhatWasStored) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    EXPECT_FALSE(driver.find<QAction>("cam1:Acquire").isEnabled());
    EXPECT_THAT(driver.find<QAction>("cam1:Acquire").toolTip().toStdString(), HasSubstr("needs a dark"));
    EXPECT_THAT(driver.text("hint"), HasSubstr("Take darks first"));

    take_darks(driver);
    driver.type("Sparse1:FileName", "sample <b>A");
    start_run(driver, 40);
    wait_for_message(driver, "40 frames, all whole");
    EXPECT_EQ(driver.text("Frames"), "40 whole, 0 partial, 0 missing");
    EXPECT_FALSE(driver.find("banner").isVisible());
    EXPECT_TRUE(driver.find<QPlainTextEdit>("log").toPlainText().contains("sample <b>A_000001.h5"));

    RunReader run{daemon.folder / "sample <b>A_000001.h5"};
    ASSERT_EQ(run.frames(), 40U);
    driver.choose("view", "Thresholded");
    wait_until([&] { return driver.text("caption") == "Frame 39"; });
    EXPECT_EQ(driver.view().image().values, stored_frame(run, 39));

    std::vector<float> sum(run.geometry().pixels());
    for (std::uint64_t index = 0; index < run.frames(); ++index) {
        std::ranges::transform(sum, stored_frame(run, index), sum.begin(), std::plus{});
    }
    QTest::keySequence(driver.window, QKeySequence{"Ctrl+4"});
    wait_until([&] { return driver.text("caption") == "Sum of 40 frames"; });
    EXPECT_EQ(driver.view().image().values, sum);
    driver.choose("view", "Threshold");
    EXPECT_EQ(driver.view().image().values, run.description().threshold);
}

TEST(LiveWindow, ForecastsTheOccupancyThatADraggedThresholdThenGives) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    take_darks(driver);
    start_run(driver, 1);
    wait_until([&] { return driver.text("forecast").starts_with("Keeps 12."); });

    auto& plot = driver.find<gui::Plot>("pulse heights");
    drag(plot, plot.position_of(4, 0.001), plot.position_of(1, 0.001));
    EXPECT_NEAR(driver.find<QDoubleSpinBox>("trial sigma").value(), 1, 0.11);
    wait_until([&] { return driver.text("forecast").starts_with("Keeps 2"); });
    const double forecast = std::stod(driver.text("forecast").substr(6)) / 100;

    driver.click("Sparse1:Sigma");
    start_run(driver, 10);
    wait_for_message(driver, "10 frames, all whole");
    const RunReader run{daemon.folder / "sparse_000002.h5"};
    EXPECT_NEAR(static_cast<double>(run.state().counters.events) / (10 * 960 * 92), forecast, 0.006);
}

TEST(LiveWindow, FollowsOtherClientsAndPutsBackWhatIsRefused) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    const auto& rows = driver.find<QLineEdit>("cam1:SizeY");
    daemon.station().write("cam1:SizeY", "480");
    daemon.station().write("cam1:TriggerMode", "External 2");
    wait_until([&] {
        return rows.text() == "480" &&
               driver.find<QComboBox>("cam1:TriggerMode").currentText() == "External 2";
    });
    EXPECT_TRUE(driver.find("cam1:AcquireTime").toolTip().contains("From 0 to 40000 s"));

    driver.type("cam1:SizeY", "91");
    EXPECT_THAT(driver.text("message"), HasSubstr("must be even"));
    wait_until([&] { return rows.text() == "480"; });

    auto& exposure = driver.find("cam1:AcquireTime");
    exposure.setFocus();
    QTest::keyClicks(&exposure, ",5");
    driver.click("cam1:Preview");
    EXPECT_EQ(daemon.text("cam1:Preview"), "Done");
}

TEST(LiveWindow, StoresTheChosenKindAndNothingOfAPreview) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    driver.choose("storage", "Raw");
    driver.click("cam1:Preview");
    wait_until([&] { return driver.window->figures().pictures > 2; });
    EXPECT_EQ(driver.text("saving"), "These frames are not being saved");
    driver.click("cam1:Acquire off");
    wait_for_message(driver, "all whole");
    EXPECT_FALSE(std::filesystem::exists(daemon.folder / "image_000001.h5"));

    start_run(driver, 3);
    wait_until([&] {
        return driver.text("message") == "3 frames, all whole" && driver.text("saving").starts_with("Last");
    });
    const RunReader run{daemon.folder / "image_000001.h5"};
    EXPECT_EQ(run.storage(), Storage::raw);
    EXPECT_EQ(run.frames(), 3U);
}

TEST(LiveWindow, LosesNoFrameWhileItsThreadIsBlocked) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    take_darks(driver);
    start_run(driver, 200);
    while (daemon.text("cam1:Acquire_RBV") != "Done") {
        std::this_thread::sleep_for(10ms);  // with no event loop
    }
    EXPECT_EQ(RunReader{daemon.folder / "sparse_000001.h5"}.state().counters.frames_whole, 200U);
    wait_until([&] { return driver.text("caption") == "Frame 199"; });
}

TEST(LiveWindow, ShowsLossUntilItIsAcknowledged) {
    const LocalDaemon daemon{"drop@4:10,skip@2"};
    const Driver driver{{.station = &daemon.station()}};
    driver.choose("storage", "Raw");
    start_run(driver, 5);
    wait_for_message(driver, "frames were lost");
    EXPECT_THAT(driver.text("banner text"), HasSubstr("Frames were lost: 1 partial, 1 missing"));
    EXPECT_THAT(driver.text("causes"),
                testing::AllOf(HasSubstr("1 packets are absent"), HasSubstr("1 frames never arrived")));
    wait_until([&] { return driver.text("caption") == "Frame 4"; });
    EXPECT_EQ(
        std::ranges::count_if(driver.view().image().values, [](float value) { return std::isnan(value); }),
        8184 / 2);

    start_run(driver, 1);
    wait_for_message(driver, "1 frame, whole");
    EXPECT_TRUE(driver.find("banner").isVisible());
    driver.click("acknowledge");
    EXPECT_FALSE(driver.find("banner").isVisible());
}

TEST(LiveWindow, AsksBeforeItPutsTheCameraAtRisk) {
    const LocalDaemon daemon;
    const Driver driver{{.station = &daemon.station()}};
    driver.raise("Camera");
    EXPECT_TRUE(
        driver.find<QAction>("cam1:BiasUpload").toolTip().contains("Switch off bias and clocks first"));
    answer_next_question("Cancel");
    driver.click("cam1:Power off");
    EXPECT_EQ(daemon.text("cam1:Power"), "ON");

    answer_next_question("Yes");
    driver.click("cam1:Power off");
    wait_until(
        [&] { return driver.text("cam1:Power_RBV") == "OFF" && driver.text("cam1:CameraPwr_RBV") == "OFF"; });
    EXPECT_TRUE(driver.find<QAction>("cam1:Boot").toolTip().contains("Name all four files"));
}

TEST(LiveWindow, AsksBeforeItClosesDuringARun) {
    const LocalDaemon daemon;
    for (const auto& [answer, quits] : {std::pair{"Close, and", false}, {"Stop the run", true}}) {
        bool asked_to_quit = false;
        const Driver driver{{.station = &daemon.station(), .quit_daemon = [&] { asked_to_quit = true; }}};
        daemon.station().write("cam1:Preview", "Preview");
        wait_until([&] { return driver.text("state") == "Preview"; });
        answer_next_question("Cancel");
        EXPECT_FALSE(driver.window->close());
        answer_next_question(answer);
        EXPECT_TRUE(driver.window->close());
        EXPECT_EQ(asked_to_quit, quits);
    }
}

TEST(LiveWindow, RemembersItsLayout) {
    const LocalDaemon daemon;
    for (const bool first : {true, false}) {
        const Driver driver{{.station = &daemon.station()}};
        auto& log = driver.find<QDockWidget>("Log");
        EXPECT_EQ(log.isVisible(), first);
        log.toggleViewAction()->trigger();
        driver.window->close();
    }
}

/// Below the ports that the kernel hands out, so that no other socket comes by it later.
QByteArray free_port() {
    while (true) {
        const auto port = static_cast<std::uint16_t>(20000 + std::random_device{}() % 12000);
        const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
        const sockaddr_in address{
            .sin_family = AF_INET, .sin_port = htons(port), .sin_addr{htonl(INADDR_LOOPBACK)}, .sin_zero{}};
        const bool is_free = ::bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
        ::close(probe);
        if (is_free) {
            return QByteArray::number(port);
        }
    }
}

/// `fccd serve`, in a process of its own.
struct FarDaemon : QProcess {
    explicit FarDaemon(const ScratchFolder& folder, const QStringList& more = {}) {
        gui::prepare_own_process(
            *this, QStringList{"serve", "--emulate", "--geometry=960x92", "--dark-frames=20", "--ring-mib=64",
                               "--prefix=FAR:", "--data-root", name_of(folder / "")} +
                       more);
        start();
    }
    ~FarDaemon() override {
        terminate();
        waitForFinished();
    }
    FarDaemon(const FarDaemon&) = delete;
    FarDaemon& operator=(const FarDaemon&) = delete;
};

TEST(AttachedWindow, OperatesADaemonAndFindsItAgainAfterARestart) {
    for (const char* name : {"EPICS_CA_SERVER_PORT", "EPICS_CA_REPEATER_PORT", "EPICS_PVA_SERVER_PORT",
                             "EPICS_PVA_BROADCAST_PORT"}) {
        qputenv(name, free_port());
    }
    qputenv("EPICS_CA_AUTO_ADDR_LIST", "NO");
    qputenv("EPICS_CA_ADDR_LIST", "127.0.0.1");
    const ScratchFolder folder;
    RemoteStation station{"FAR:"};
    const Driver driver{{.station = &station}};
    EXPECT_THAT(driver.text("banner text"), HasSubstr("does not answer"));

    const auto run_and_compare = [&](int frames, const char* file) {
        start_run(driver, frames);
        wait_for_message(driver, std::format("{} frames, all whole", frames));
        RunReader run{folder / file};
        driver.choose("view", "Thresholded");
        wait_until([&] { return driver.view().image().values == stored_frame(run, run.frames() - 1); });
    };
    {
        const FarDaemon daemon{folder};
        take_darks(driver);
        EXPECT_FALSE(driver.find("banner").isVisible());
        run_and_compare(12, "sparse_000001.h5");
        driver.choose("view", "Running sum");
        wait_until(
            [&] { return driver.text("caption") == "Sum of 12 frames" && driver.view().image().rows == 92; });
    }
    wait_until([&] { return driver.text("state") == "No daemon"; });
    EXPECT_FALSE(driver.find("cam1:AcquireTime").isEnabled());

    std::ofstream{folder / "rules"} << "ASG(DEFAULT) { RULE(1, WRITE) }\nASG(HARDWARE) { RULE(1, READ) }\n";
    const FarDaemon daemon{folder, {"--seed=2", "--access-file", name_of(folder / "rules")}};
    take_darks(driver);
    run_and_compare(7, "sparse_000002.h5");
    EXPECT_TRUE(driver.find<QAction>("cam1:Power off").toolTip().contains("access rules"));
}

}  // namespace
}  // namespace fccd::test
