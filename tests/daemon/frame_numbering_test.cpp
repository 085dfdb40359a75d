#include "daemon/wire/frame_numbering.h"

#include <gtest/gtest.h>

namespace fccd {
namespace {

using namespace std::chrono_literals;

/// A camera at 1000 frames/s that sent frame n at n ms.
FrameNumbering up_to(std::uint64_t newest) {
    FrameNumbering numbering{0, 0ms};
    numbering.advance_to(newest, newest * 1ms);
    return numbering;
}

TEST(FrameNumbering, StepsTheShortWayRoundTheWrap) {
    EXPECT_EQ(up_to(65535).step_to(0, 65536ms), 1);
    EXPECT_EQ(up_to(65536).step_to(65535, 65536ms), -1);
}

TEST(FrameNumbering, AGapThatTheClockConfirmsIsLossHoweverLong) {
    EXPECT_EQ(up_to(100).resolve_jump(40'100, 40'100ms), 40'100U);
    EXPECT_EQ(up_to(100).resolve_jump(70'100 % 65536, 70'100ms), 70'100U);
    EXPECT_EQ(up_to(65'000).resolve_jump(0, 65'536ms), 65'536U);
}

TEST(FrameNumbering, TellsALostLapFromAPause) {
    EXPECT_EQ(up_to(100).step_to(101, 65'637ms), std::nullopt);
    EXPECT_EQ(up_to(100).resolve_jump(101, 65'637ms), 65'637U);
    EXPECT_EQ(up_to(100).resolve_jump(101, 63'000ms), 101U);
}

TEST(FrameNumbering, AReturnToZeroIsARestart) {
    for (const std::uint64_t newest : {100, 40'000, 65'000}) {
        for (const auto pause : {1ms, 300ms, 2000ms, 30'000ms}) {
            EXPECT_EQ(up_to(newest).resolve_jump(0, newest * 1ms + pause), std::nullopt) << newest;
        }
    }
}

TEST(FrameNumbering, InventsNoThousandsOfFramesInAnInstant) {
    EXPECT_EQ(up_to(100).resolve_jump(5000, 101ms), std::nullopt);
    EXPECT_EQ(up_to(100).resolve_jump(150, 101ms), 150U);
}

}  // namespace
}  // namespace fccd
