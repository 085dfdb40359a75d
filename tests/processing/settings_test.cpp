#include "processing/core/settings.h"

#include <gmock/gmock.h>

#include <fstream>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "tests/support/scratch_folder.h"

namespace fccd {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class SettingsFile : public testing::Test {
protected:
    [[nodiscard]] Settings load(const std::string& text) const {
        std::ofstream{folder / "site.toml", std::ios::binary} << text;
        Settings settings{"replay"};
        load_settings_file(folder / "site.toml", settings);
        return settings;
    }

    test::ScratchFolder folder;
};

TEST(Settings, EveryDefaultIsAllowed) {
    for (const Parameter& parameter : parameter_table()) {
        for (const std::string_view command : split(parameter.commands, " ")) {
            EXPECT_TRUE(Settings{command}.values().contains(parameter.name));
        }
    }
}

TEST(Settings, RefusesNonsenseAndNamesTheRange) {
    Settings settings{"replay"};
    for (const char* text : {"-1", "nan", "inf", "", "4,5", "4 sigma", "1e9"}) {
        EXPECT_THAT([&] { settings.set("sigma", text); },
                    ThrowsMessage<InputError>(HasSubstr("from 0 to 1000")))
            << text;
    }
    EXPECT_EQ(settings.real("sigma"), 4);
}

TEST_F(SettingsFile, ReadsAFileAsWindowsSavesIt) {
    const Settings settings =
        load("\xEF\xBB\xBF# site\r\nSigma = 3.25\r\n\r\nroll-frames = 1e6\r\nstorage = \"Dense\"\r\n");
    EXPECT_EQ(settings.real("sigma"), 3.25);
    EXPECT_EQ(settings.count("roll_frames"), 1'000'000U);
    EXPECT_EQ(settings.text("storage"), "dense");
}

TEST_F(SettingsFile, ACommandsOwnTableWinsAndOthersArePassedOver) {
    const Settings settings =
        load("sigma = 3\nfps = 5\ndark = 'd.h5'\n[replay]\nsigma = 5\n[acquire]\nsigma = 6\n");
    EXPECT_EQ(settings.real("sigma"), 5);
    EXPECT_EQ(settings.text("dark"), folder / "d.h5");
}

TEST_F(SettingsFile, TheTableOfACommandOfTwoWordsWinsOverThatOfItsFirst) {
    for (const char* heading : {"[laue.index]", "['laue.index']", "['Laue index']"}) {
        std::ofstream{folder / "site.toml"} << heading
                                            << "\nenergy = '5,20'\n[laue.simulate]\nenergy = '5,21'\n"
                                            << "[laue]\nenergy = '5,22'\ntilt = 30\n";
        Settings settings{"laue index"};
        load_settings_file(folder / "site.toml", settings);
        EXPECT_EQ(settings.text("energy"), "5,20") << heading;
        EXPECT_EQ(settings.real("tilt"), 30) << heading;
    }
}

TEST_F(SettingsFile, NamesTheLineOfEachMistake) {
    for (const char* text : {"\nsigmas = 4", "\nsigma = -4", "\nsigma = [4]", "\ngeometry = 960x92",
                             "\n[reduction]\nsigma = 4", "\n[laue.indx]\ntilt = 4"}) {
        EXPECT_THAT([&] { std::ignore = load(text); },
                    ThrowsMessage<InputError>(HasSubstr("site.toml, line 2")))
            << text;
    }
}

}  // namespace
}  // namespace fccd
