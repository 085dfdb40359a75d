// libFuzzer's entry. FCCD_PARSER names the parser.

#include <cstdlib>

#include "tests/fuzz/parsers.h"
#include "tests/support/scratch_folder.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    static const fccd::test::ScratchFolder folder;
    static const char* const name = std::getenv("FCCD_PARSER");  // NOLINT(concurrency-mt-unsafe)
    fccd::test::try_parser(name, {bytes, size}, folder / "");
    return 0;
}
