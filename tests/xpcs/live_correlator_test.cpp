#include "daemon/xpcs/live_correlator.h"

#include <gmock/gmock.h>

#include <numeric>

#include "daemon/station/channel_table.h"
#include "daemon/xpcs/show.h"
#include "processing/xpcs/result_file.h"
#include "tests/support/scratch_folder.h"

namespace fccd {
namespace {

class LiveXpcs : public testing::Test {
protected:
    LiveXpcs() {
        board.write("Xpcs1:Enable", "On");
        board.write("Xpcs1:Distance", "4");
        board.write("Xpcs1:Energy", "8");
        board.write("Xpcs1:Rings", "2");
    }

    void start() {
        const Geometry geometry{960, 2};
        live.start_run({geometry, {}, std::make_shared<const Dark>(geometry), false}, /*preview=*/false);
    }

    /// A frame whose first pixels hold 3.
    void offer(std::uint64_t number, std::size_t pixels, FrameStatus status = FrameStatus::whole) {
        std::vector<std::uint32_t> index(pixels);
        std::ranges::generate(index, [next = 0U]() mutable { return next++; });
        const std::vector<std::uint16_t> values(pixels, 3);
        FrameForms forms;
        forms[Storage::sparse] = {number, 0.01 * static_cast<double>(number), status, {}, index, values};
        live.offer(forms);
    }

    test::ScratchFolder folder;
    Board board{channel_table()};
    DataRoot root{folder / ""};
    fccd::Setup setup{board, root};
    /// Room for many small frames, and for no full one.
    LiveCorrelator live{board, setup, root, nullptr, /*queue_bytes=*/11'000};
};

TEST_F(LiveXpcs, SkipsWhatDoesNotFitItsQueueAndSaysSo) {
    start();
    for (std::uint64_t number = 100; number < 120; ++number) {
        offer(number, number % 4 == 3 ? 1920 : 10, number == 105 ? FrameStatus::partial : FrameStatus::whole);
    }
    live.end_run();

    EXPECT_EQ(board.count("Xpcs1:Frames_RBV"), 20);
    EXPECT_EQ(board.count("Xpcs1:FramesCorrelated_RBV"), 14);
    EXPECT_EQ(board.count("Xpcs1:FramesLost_RBV"), 1);
    EXPECT_EQ(board.read("Xpcs1:FramesSkipped_RBV"), (Reading{std::int64_t{5}, Alarm::minor}));
    EXPECT_THAT(board.text("Xpcs1:Message_RBV"), testing::HasSubstr("skipped 5 frames"));
    EXPECT_TRUE(std::isnan(board.array("Xpcs1:Intensity")->values.at(3)));
    EXPECT_FLOAT_EQ(board.array("Xpcs1:Saxs2D")->at(0, 0), 3);
}

TEST_F(LiveXpcs, RestartForgetsTheFramesSoFar) {
    start();
    for (std::uint64_t number = 0; number < 20; ++number) {
        if (number == 12) {
            board.write("Xpcs1:Rings", "3");
            board.write("Xpcs1:Restart", "Restart");
        }
        offer(number, 10);
    }
    live.end_run();
    EXPECT_EQ(board.count("Xpcs1:Frames_RBV"), 8);
    EXPECT_EQ(board.array("Xpcs1:G2")->rows, 3);
}

TEST_F(LiveXpcs, ItsFileShowsAsTheLiveResultDid) {
    start();
    for (std::uint64_t number = 0; number < 20; ++number) {
        offer(number, 5 + number);
    }
    live.end_run();
    Board from_file{channel_table()};
    show_result(from_file, xpcs::load_result(board.text("Xpcs1:FullFileName_RBV")));

    EXPECT_EQ(from_file.array("Xpcs1:TwoTime")->rows, 20);
    for (const Channel& channel : channel_table()) {
        if (channel.role == Channel::Role::array && channel.name() != "Xpcs1:Labels") {
            EXPECT_THAT(
                from_file.array(channel.name())->values,
                testing::Pointwise(testing::NanSensitiveFloatEq(), board.array(channel.name())->values))
                << channel.name();
        }
    }
}

}  // namespace
}  // namespace fccd
