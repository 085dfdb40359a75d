#include "daemon/station/data_root.h"

#include <gtest/gtest.h>

#include "processing/core/error.h"
#include "tests/support/scratch_folder.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;

TEST(DataRoot, LetsNoNameOut) {
    const test::ScratchFolder folder;
    fs::create_directories(folder / "root/day");
    fs::create_directory(folder / "root-other");
    fs::create_directory_symlink(folder / "root-other", folder / "root/out");
    fs::create_directory_symlink(folder / "root/day", folder / "root/today");
    fs::create_symlink(folder / "nowhere", folder / "root/dangling");
    const DataRoot root{folder / "root"};

    for (const fs::path& name : {fs::path{"../x"}, folder / "x", folder / "root-other/x", fs::path{"out/x"},
                                 fs::path{"none/../out/x"}, fs::path{"dangling"}, fs::path{"day/../../x"}}) {
        EXPECT_THROW(std::ignore = root.resolve(name), InputError) << name;
    }
    EXPECT_EQ(root.resolve("today/./new/"), root.path() / "day/new");
    EXPECT_EQ(root.resolve(folder / "root/a..b"), root.path() / "a..b");
}

TEST(FileTemplate, GivesWhatPrintfWould) {
    EXPECT_EQ(expand_template("%s%s_%6.6d.h5", "/d/", "n", 42), "/d/n_000042.h5");
    EXPECT_EQ(expand_template("%s%s_%04d", "", "%n", 12345), "%n_12345");
    EXPECT_EQ(expand_template("%s/%s%5.3d", "a", "b", 7), "a/b  007");
    EXPECT_EQ(expand_template("%s%s.h5", "a", "b", 7), "ab.h5");
}

TEST(FileTemplate, RefusesAllElse) {
    for (const char* pattern :
         {"", "%s", "%s%s%s", "%s%s%n", "%s%s%999999d", "%d%s%s", "%s%s%d%d", "%s%s%", "%s%s%1.2.3d"}) {
        EXPECT_THROW(std::ignore = expand_template(pattern, "a", "b", 1), InputError) << pattern;
    }
}

}  // namespace
}  // namespace fccd
