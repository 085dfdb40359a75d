#include <gtest/gtest.h>

#include "processing/core/text.h"
#include "tests/fuzz/parsers.h"
#include "tests/support/scratch_folder.h"

namespace fccd::test {
namespace {

// A finding is named PARSER-FAULT.
TEST(FuzzFindings, AreEachReadOrRefusedAsBadInput) {
    const ScratchFolder folder;
    std::size_t findings = 0;
    for (const auto& entry : std::filesystem::directory_iterator{FCCD_FINDINGS}) {
        const std::string name = entry.path().filename();
        EXPECT_NO_THROW(try_parser(split(name, "-").front(), read_file(entry, 1U << 20U), folder / ""))
            << name;
        ++findings;
    }
    EXPECT_GT(findings, 0U);
}

}  // namespace
}  // namespace fccd::test
