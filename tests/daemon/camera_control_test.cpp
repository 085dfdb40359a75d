#include "daemon/control/camera_control.h"

#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "tests/support/scratch_folder.h"
#include "tools/emulator/cin_server.h"

namespace fccd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Settings with(std::string_view command,
              std::initializer_list<std::pair<std::string_view, std::string>> values) {
    Settings settings{command};
    for (const auto& [name, text] : values) {
        settings.set(name, text);
    }
    return settings;
}

struct Rig {
    CinServer camera;
    StopFlag stop{false};
    CameraControl control{with("camera", {{"control", camera.control_address().text()}, {"wait_scale", "0"}}),
                          camera, stop};
    RegisterLink link{camera.control_address()};

    explicit Rig(const std::string& powered, const std::string& celsius = "-20",
                 const std::string& faults = "")
        : camera{with("emulate", {{"geometry", "960x2"},
                                  {"powered", powered},
                                  {"temperature", celsius},
                                  {"faults", faults}}),
                 Endpoint::parse("127.0.0.1:0", "")} {}
};

TEST(CameraControl, NoOrderOfRequestsLeadsToAForbiddenStep) {
    const test::ScratchFolder folder;
    std::ofstream{folder / "fcric.txt"}
        << "8105 0001\n8105 0000\n821D A000\n821E 0086\n821F 0000\n8001 0105\n";
    const CameraFile fcric{folder / "fcric.txt", CameraFile::Kind::fcric};
    for (const char* celsius : {"-20", "15"}) {
        Rig rig{"false", celsius};
        CameraControl& control = rig.control;
        const std::vector<std::function<void()>> steps{[&] { control.rails_on(); },
                                                       [&] { control.load_firmware("bits"); },
                                                       [&] { control.head_on(); },
                                                       [&] { control.load(fcric); },
                                                       [&] { control.load(Bias{{100, 200}}); },
                                                       [&] { control.sensor_on(true, true); },
                                                       [&] { control.trigger({}); },
                                                       [&] { control.sensor_off(); },
                                                       [&] { control.head_off(); },
                                                       [&] { control.power_down(); }};
        std::mt19937 random{6};
        int times_biased = 0;
        for (std::size_t i = 0, step = 0; i < 150; ++i) {
            step = random() % 3 == 0 ? random() % steps.size()
                                     : (step + 1) % 6;  // mostly onwards, or it would get nowhere
            try {
                steps[step]();
            } catch (const Error&) {
                continue;
            }
            times_biased += control.power().bias ? 1 : 0;
        }
        EXPECT_THAT(rig.camera.violations(), IsEmpty());
        EXPECT_EQ(times_biased > 0, celsius[0] == '-');
    }
}

TEST(CameraControl, TheEmulatorDoesNoticeForbiddenSteps) {
    Rig rig{"true"};
    rig.link.send(0x8001, 0x0103);
    rig.link.write(0x8205, 0);
    rig.link.write(0x0030, 0);
    rig.link.send(0x0001, 0x0021);
    std::ignore = rig.link.read(0x0030);
    EXPECT_THAT(rig.camera.violations(), ElementsAre(HasSubstr("timing loaded"),
                                                     HasSubstr("clocks off before"), HasSubstr("power cut")));
}

TEST(CameraControl, RetriesOnALossyLink) {
    Rig rig{"true", "-20", "control-loss=0.1"};
    for (reg::Word value = 1; value < 12; ++value) {
        rig.link.write(0x00F1, value);
        EXPECT_EQ(rig.link.read(0x00F1), value);
    }
}

TEST(CameraControl, AWriteThatDoesNotStickIsAnError) {
    Rig rig{"false"};
    EXPECT_THAT([&] { rig.link.write(0x8206, 5); }, ThrowsMessage<Error>(HasSubstr("8206 stays 0000")));
}

TEST(CameraControl, WritesTimesInTheCamerasUnits) {
    using namespace std::chrono_literals;
    Rig rig{"true"};
    rig.control.arm(rig.control.rounded({.exposure = 1s, .period = 1200ms, .count = 300'000}));
    EXPECT_EQ((std::array{rig.link.read(0x8206), rig.link.read(0x8207), rig.link.read(0x8209),
                          rig.link.read(0x820C)}),
              (std::array<reg::Word, 4>{1, 100'000 - 65'536, 1200, 0}));
    rig.control.arm(rig.control.rounded({.exposure = 20ms, .period = 1s, .count = 5, .frame_store = true}));
    EXPECT_EQ((std::array{rig.link.read(0x8207), rig.link.read(0x8209), rig.link.read(0x820C)}),
              (std::array<reg::Word, 3>{0, 20, 5}));
}

}  // namespace
}  // namespace fccd
