// Faults are edits to a list of packets, which is made here from the protocol's description alone.

#include "daemon/wire/assembler.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

namespace fccd {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t payload_size = 8184;

struct Sent {
    Bytes bytes;
    std::chrono::nanoseconds time{};
    std::uint16_t port = 49203;
};

/// The joined payloads of the frame that is `serial`-th in a test.
Bytes frame_bytes(const Geometry& geometry, std::size_t serial) {
    std::mt19937_64 random{serial};
    std::vector<std::uint64_t> words((1344 + geometry.pixels()) / 4);
    std::ranges::generate(words, std::ref(random));
    const auto* first = reinterpret_cast<const std::uint8_t*>(words.data());
    Bytes bytes(first, first + 8 * words.size());
    bytes.insert(bytes.end(), {0xF0, 0xF1, 0xF2, 0xDE, 0xAD, 0xF0, 0x0D, 0x01});
    return bytes;
}

Bytes header(std::size_t counter, std::size_t number) {
    return {static_cast<std::uint8_t>(counter),
            0xF0,
            0xF1,
            0xF2,
            0xF3,
            0xF4,
            static_cast<std::uint8_t>(number >> 8U),
            static_cast<std::uint8_t>(number)};
}

class CollectingFeed : public Feed {
public:
    explicit CollectingFeed(std::size_t slots) : pool{slots} {}

    Lease acquire() override { return pool.acquire(); }
    Lease try_acquire() override { return pool.try_acquire(); }
    void submit(Lease item) override {
        const auto frame = from_bytes<FrameHeader>(item->bytes());
        const auto payloads = view_as<std::uint8_t>(item->bytes().subspan(sizeof frame));
        frames.emplace_back(frame, Bytes(payloads.begin(), payloads.end()));
        if (stalled) {
            waiting.push_back(std::move(item));
        }
    }
    void report(std::span<const std::byte> /*status*/) override {}
    [[nodiscard]] double fill() const override { return pool.fill(); }
    [[nodiscard]] bool stop_requested() const override { return false; }

    BufferPool pool;
    std::vector<std::pair<FrameHeader, Bytes>> frames;
    bool stalled = false;
    std::vector<Lease> waiting;
};

/// For each frame index that is not whole, how many packets it lacks.
using Losses = std::map<std::size_t, std::size_t>;

class Assembly : public testing::TestWithParam<std::pair<int, int>> {
protected:
    explicit Assembly(Geometry shape) : geometry{shape} {}
    Assembly() : Assembly{Geometry(GetParam().first, GetParam().second)} {}

    void send_frames(std::size_t count, std::size_t first_number = 0) {
        send_frames(count, first_number, geometry);
    }

    void send_frames(std::size_t count, std::size_t first_number, const Geometry& shape) {
        for (std::size_t number = first_number; number < first_number + count; ++number, clock += 10ms) {
            const Bytes& bytes = truth.emplace_back(frame_bytes(shape, truth.size()));
            for (std::size_t start = 0; start < bytes.size(); start += payload_size) {
                const auto payload =
                    std::span{bytes}.subspan(start, std::min(payload_size, bytes.size() - start));
                Bytes& packet =
                    stream.emplace_back(header(start / payload_size, number), clock + start * 1ns).bytes;
                packet.insert(packet.end(), payload.begin(), payload.end());
            }
        }
    }

    auto at(std::size_t frame, std::size_t packet) {
        return stream.begin() + static_cast<std::ptrdiff_t>(frame * packets + packet);
    }
    void drop(std::size_t frame, std::size_t packet, std::size_t count = 1) {
        stream.erase(at(frame, packet), at(frame, packet + count));
    }

    void feed_stream() {
        for (const Sent& sent : std::exchange(stream, {})) {
            assembler.add({std::as_bytes(std::span{sent.bytes}), {1, sent.port}, sent.time, sent.time});
        }
    }

    /// Assembles the stream, and checks that every byte delivered is right, or zero and marked lost.
    Losses assemble(std::size_t first_serial = 0) {
        feed_stream();
        assembler.give_up_on_remaining_frames();
        Losses losses;
        for (std::size_t index = 0; index < assembler.frames(); ++index) {
            losses[index] = packets;
        }
        for (const auto& [frame, bytes] : feed.frames) {
            Bytes expected = truth.at(first_serial + frame.index);
            for (std::size_t byte = 0; frame.lost.any() && byte < expected.size(); ++byte) {
                expected[byte] = frame.lost[byte / payload_size] ? 0 : expected[byte];
            }
            EXPECT_TRUE(bytes == expected) << "wrong bytes in frame " << frame.index;
            losses.at(frame.index) = frame.lost.count();
        }
        EXPECT_TRUE(
            std::ranges::is_sorted(feed.frames, {}, [](const auto& frame) { return frame.first.index; }));
        std::erase_if(losses, [](const auto& loss) { return loss.second == 0; });
        return losses;
    }

    Geometry geometry;
    FrameFormat format{geometry};
    std::size_t packets = format.packets();
    std::vector<Bytes> truth;
    std::vector<Sent> stream;
    std::chrono::nanoseconds clock{};
    CollectingFeed feed{3};
    Assembler assembler{format, {.wait_for_slots = false}, feed};
};

TEST_P(Assembly, LosesOnlyTheFirstAMiddleOrTheLastPacket) {
    send_frames(5);
    drop(4, packets - 1);
    drop(3, packets - 1);
    drop(2, packets / 2);
    drop(1, 0);
    EXPECT_EQ(assemble(), (Losses{{1, 1}, {2, 1}, {3, 1}, {4, 1}}));
    EXPECT_EQ(assembler.counters().packets_lost, 4U);
}

TEST_P(Assembly, LeavesAPlaceForEachLostFrame) {
    send_frames(7);
    drop(2, 0, 3 * packets);
    EXPECT_EQ(assemble(), (Losses{{2, packets}, {3, packets}, {4, packets}}));
    EXPECT_EQ(assembler.frames(), 7U);
}

TEST_P(Assembly, UndoesEverySwapOfNeighbours) {
    send_frames(4, 65534);
    for (auto packet = at(0, 1); packet + 1 < at(2, 0); packet += 2) {
        std::iter_swap(packet, packet + 1);
    }
    for (auto packet = at(2, 2); packet + 1 < stream.end(); packet += 2) {
        std::iter_swap(packet, packet + 1);
    }
    std::iter_swap(at(1, packets - 1), at(2, 0));
    EXPECT_EQ(assemble(), Losses{});
    EXPECT_EQ(feed.frames.at(3).first.number, 65537U);
}

TEST_P(Assembly, IgnoresDuplicatesWheneverTheyCome) {
    send_frames(4);
    stream.insert(at(3, 2), *at(0, 0));
    stream.insert(at(2, 0), *at(1, 3));
    for (const Sent& sent : std::exchange(stream, {})) {
        stream.insert(stream.end(), 2, sent);
    }
    EXPECT_EQ(assemble(), Losses{});
    EXPECT_EQ(assembler.counters().packets_duplicate, 4 * packets + 4);
}

TEST_P(Assembly, StartsAtTheNextFrameWithoutLoss) {
    send_frames(3);
    drop(0, 0, packets > 256 ? 256 : packets / 2);
    EXPECT_EQ(assemble(1), Losses{});
    EXPECT_EQ(assembler.frames(), 2U);
    EXPECT_EQ(assembler.counters().frames_skipped, 1U);
}

TEST_P(Assembly, CountsJunkByReasonAndIsNotMovedByIt) {
    send_frames(3);
    Sent foreign = *at(1, 2);
    foreign.port = 1;
    foreign.bytes[100] ^= 1U;
    Sent stray = *at(1, 2);
    stray.bytes[6] = 0x40;
    Sent bad_magic = *at(1, 2);
    bad_magic.bytes[3] = 0;
    Sent trailer{header(packets, 0)};
    trailer.bytes.insert(trailer.bytes.end(), {0xF0, 0xF1, 0xF2, 0xDE, 0xAD, 0xF0, 0x0D, 0x01});
    stream.insert(at(1, 1), {{}, {Bytes(7)}, {Bytes(9000)}, bad_magic, foreign, stray, trailer});
    stream.insert(stream.begin(), stray);

    EXPECT_EQ(assemble(), Losses{});
    EXPECT_EQ(assembler.frames(), 3U);
    const Counters& counted = assembler.counters();
    EXPECT_EQ((std::array{counted.packets_malformed, counted.packets_oversized, counted.packets_foreign,
                          counted.packets_stray, counted.packets_trailer}),
              (std::array<std::uint64_t, 5>{3, 1, 1, 2, 1}));
}

TEST_P(Assembly, NeverDeliversAWrongByteUnderRandomFaults) {
    std::mt19937 random{5};
    send_frames(packets > 256 ? 25 : 150, 65530);
    const std::vector<Sent> clean = std::exchange(stream, {});
    for (std::size_t i = 0; i < clean.size(); ++i) {
        const bool calm = i < packets || i >= clean.size() - 2 * packets;
        if (!calm && random() % (2 * packets) == 0) {
            i += std::array<std::size_t, 6>{1, 2, 128, 255, 256, 257}.at(random() % (packets > 256 ? 6 : 2)) -
                 1;
            continue;
        }
        const auto delay = static_cast<std::ptrdiff_t>(!calm && random() % 20 == 0 ? random() % 10 : 0);
        stream.insert(stream.end() - delay, random() % 50 == 0 ? 2 : 1, clean[i]);
    }
    const Losses losses = assemble();
    EXPECT_EQ(assembler.frames(), truth.size());
    EXPECT_THAT(losses.size(), AllOf(testing::Gt(0U), testing::Lt(truth.size() * 3 / 4)));
}

INSTANTIATE_TEST_SUITE_P(Geometries, Assembly,
                         testing::Values(std::pair{960, 92}, std::pair{960, 216}, std::pair{960, 960},
                                         std::pair{1152, 960}, std::pair{1152, 2000}),
                         [](const auto& shape) {
                             return std::format("{}x{}", shape.param.first, shape.param.second);
                         });

class WholeChip : public Assembly {
protected:
    WholeChip() : Assembly{Geometry{960, 1920}} { send_frames(3); }
};

TEST_F(WholeChip, PlacesThePacketsAroundABurstOf128) {
    drop(1, 100, 128);
    EXPECT_EQ(assemble(), (Losses{{1, 128}}));
}

TEST_F(WholeChip, DoesNotTakeABurstOf255ForADuplicate) {
    drop(1, 100, 255);
    EXPECT_EQ(assemble(), (Losses{{1, 255}}));
}

TEST_F(WholeChip, TrustsOnlyTheTailAfterABurstOf256) {
    drop(1, 100, 256);
    EXPECT_EQ(assemble(), (Losses{{1, 450}}));
    EXPECT_EQ(assembler.counters().packets_uncertain, 194U);
}

TEST_F(WholeChip, TrustsOnlyTheTailAfterABurstOf257) {
    drop(1, 100, 257);
    EXPECT_EQ(assemble(), (Losses{{1, 450}}));
}

TEST_F(WholeChip, KeepsWhatCameBeforeABurstOf256ThatTakesTheTail) {
    drop(1, 195, 256);
    EXPECT_EQ(assemble(), (Losses{{1, 256}}));
}

class Strip : public Assembly {
protected:
    Strip() : Assembly{Geometry{960, 92}} {}
};

TEST_F(Strip, PixelsThatSpellTheTailAreData) {
    send_frames(2);
    std::copy_n(truth[1].end() - 8, 8, truth[1].begin() + 6 * payload_size - 8);
    std::copy_n(truth[1].end() - 8, 8, at(1, 5)->bytes.end() - 8);
    EXPECT_EQ(assemble(), Losses{});
}

TEST_F(Strip, TwoPacketsThatDisagreeAreBothDistrusted) {
    send_frames(2);
    stream.insert(at(1, 4), *at(1, 4))->bytes[50] ^= 1U;
    EXPECT_EQ(assemble(), (Losses{{1, 1}}));
}

TEST_F(Strip, EndsAtARestartEvenAfterVeryFewFrames) {
    send_frames(3);
    send_frames(6);
    EXPECT_EQ(assemble(), Losses{});
    EXPECT_EQ(assembler.frames(), 3U);
    EXPECT_THAT(assembler.interruption(), HasSubstr("from 2 to 0"));
}

TEST_F(Strip, RefusesAnotherGeometryWithAsManyPackets) {
    send_frames(4, 0, {960, 90});
    EXPECT_THAT([&] { feed_stream(); },
                testing::ThrowsMessage<InputError>(
                    AllOf(HasSubstr("175496"), HasSubstr("179336"), HasSubstr("--geometry 960x90"))));
    EXPECT_TRUE(feed.frames.empty());
}

TEST_F(Strip, NamesALongerGeometryWhoseTailIsShort) {
    send_frames(4, 0, {960, 216});
    EXPECT_THAT([&] { feed_stream(); }, testing::ThrowsMessage<InputError>(HasSubstr("--geometry 960x216")));
    EXPECT_TRUE(feed.frames.empty());
}

TEST_F(Strip, EndsWhenTheGeometryChangesInMidRun) {
    send_frames(3);
    send_frames(8, 3, {1152, 92});
    assemble();
    EXPECT_EQ(feed.frames.size(), 3U);
    EXPECT_THAT(assembler.interruption(), HasSubstr("1152x92"));
}

TEST_F(Strip, AFullRingDropsWholeFramesAndEverySlotComesBack) {
    feed.stalled = true;
    send_frames(6);
    drop(1, 3);
    feed_stream();
    feed.stalled = false;
    feed.waiting.clear();
    send_frames(2, 6);

    EXPECT_EQ(assemble(), (Losses{{1, 1}, {3, packets}, {4, packets}, {5, packets}}));
    EXPECT_EQ(assembler.counters().frames_dropped_by_ring, 3U);
    EXPECT_EQ(feed.fill(), 0);
}

TEST_F(Strip, AStopInMidFrameLosesNothing) {
    send_frames(3);
    drop(2, 10, packets - 10);
    feed_stream();
    assembler.close_for_stop();
    EXPECT_EQ(assembler.frames(), 2U);
    EXPECT_EQ(assembler.counters().packets_lost, 0U);
}

}  // namespace
}  // namespace fccd
