#include "daemon/acquisition/run_sink.h"

#include <gtest/gtest.h>

#include "daemon/acquisition/run_storage.h"
#include "processing/fastccd/run_reader.h"
#include "tests/support/scratch_folder.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

TEST(RunSink, GivesFailedAndLostFramesTheirPlaceInTime) {
    const test::ScratchFolder folder;
    Ledger ledger;
    RunStorage storage{{.path = folder / "run.h5"}, {{960, 2}}, [&] { return ledger.counters(); }};
    RunSink sink{ledger, storage, 0, 1h};
    const auto deliver = [&](std::uint64_t index, std::chrono::seconds time) {
        Buffer result;
        result.append(bytes_of(
            ReductionHeader{.frame{.index = index, .number = 70'000 + index, .time = time, .period = 2s}}));
        sink.consume(result.bytes());
    };

    deliver(1, 100s);
    sink.failed(1, "the stage threw");
    deliver(4, 109s);
    sink.report(bytes_of(SourceReport{.frames = 6}));
    sink.finish();
    storage.close(true, "finished");

    RunReader run{folder / "run.h5"};
    ASSERT_EQ(run.frames(), 6U);
    for (std::uint64_t index = 0; index < 6; ++index) {
        const ReducedFrame frame = run.read(index);
        EXPECT_EQ(frame.number, 70'000 + index);
        EXPECT_EQ(frame.timestamp, (std::array{98, 100, 103, 106, 109, 111}.at(index)));
        EXPECT_EQ(frame.status, index == 1 || index == 4 ? FrameStatus::whole : FrameStatus::missing);
    }
    EXPECT_EQ(run.state().counters.frames_failed, 1U);
    EXPECT_EQ(ledger.counters().frames_missing, 4U);
}

}  // namespace
}  // namespace fccd
