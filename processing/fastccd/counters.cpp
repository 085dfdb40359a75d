#include "processing/fastccd/counters.h"

#include <array>

namespace fccd {
namespace {

// clang-format off
constexpr auto table = std::to_array<CounterInfo>({
    {"frames_expected", &Counters::frames_expected, "frame numbers in the run: whole + partial + missing", ""},
    {"frames_whole", &Counters::frames_whole, "frames with every packet", ""},
    {"frames_partial", &Counters::frames_partial, "frames with some pixels unknown", ""},
    {"frames_missing", &Counters::frames_missing, "frames with every pixel unknown", ""},
    {"events", &Counters::events, "pixels kept in a sparse run", ""},
    {"frames_skipped", &Counters::frames_skipped, "frames before the run: one already under way, and --skip-frames", ""},
    {"frames_dropped_by_ring", &Counters::frames_dropped_by_ring, "frames arrived with no free slot, and are missing", "If the progress line shows a full disk queue, use a faster disk; otherwise add --ranks. A larger --ring-mib rides out pauses."},
    {"frames_wrong_length", &Counters::frames_wrong_length, "frames did not have the geometry's length, and are missing", "Check --geometry against the camera's timing file."},
    {"frames_failed", &Counters::frames_failed, "frames could not be processed, and are missing", "The log gives the reason."},
    {"frames_saturated", &Counters::frames_saturated, "frames kept over a third of their pixels", "Nothing was cut, but dense storage would be smaller. If the beam is weak, take a new dark."},
    {"baseline_alarms", &Counters::baseline_alarms, "sampled frames had a channel whose baseline was off its dark", "Take a new dark: a baseline that has fallen loses photons."},
    {"packets_received", &Counters::packets_received, "datagrams of any kind", ""},
    {"packets_lost", &Counters::packets_lost, "packets are absent from partial frames", "With no kernel drops, check the fibre and the switch, or that the capture is whole."},
    {"packets_dropped_by_kernel", &Counters::packets_dropped_by_kernel, "packets arrived while the socket buffer was full", "Run: fccd doctor"},
    {"packets_uncertain", &Counters::packets_uncertain, "packets fitted two places or contradicted another, and were treated as lost", "Look for long bursts of loss, or a second sender."},
    {"packets_incomplete", &Counters::packets_incomplete, "datagrams in a capture lacked some of their IP fragments", "Capture by host, not by port, or raise the MTU to 9000."},
    {"packets_duplicate", &Counters::packets_duplicate, "second copies, which were ignored", ""},
    {"packets_late", &Counters::packets_late, "packets came after their frame was closed", "Check the switch for reordering."},
    {"packets_stray", &Counters::packets_stray, "packets had a frame number or counter that fitted nowhere", "A few are harmless."},
    {"packets_foreign", &Counters::packets_foreign, "camera packets came from a second sender, and were ignored", "Stop that sender, or name the right one with --camera."},
    {"packets_malformed", &Counters::packets_malformed, "datagrams were too short or lacked the camera's header", ""},
    {"packets_oversized", &Counters::packets_oversized, "datagrams were longer than any that the camera sends", ""},
    {"packets_trailer", &Counters::packets_trailer, "short packets that the camera sends after its data", ""},
    {"pixels_coarse", &Counters::pixels_coarse, "pixels in the x4 or x8 gain range", ""},
    {"pixels_without_dark", &Counters::pixels_without_dark, "pixels were in a gain range that has no dark, so the sensitive range's dark was used", "Their raw words are stored too. Add forced-gain frames to the dark with: fccd dark --extend"},
    {"pixels_clamped", &Counters::pixels_clamped, "values fell outside 0 to 65535, and were clamped", "Their raw words are stored too. Check the darks of the coarse ranges."},
    {"pixels_bad", &Counters::pixels_bad, "pixels had the bad bit or no dark at all, and are unknown", "They are listed in data/flagged_index."},
    {"pixels_gain_code_01", &Counters::pixels_gain_code_01, "pixels had the undefined gain bits 01, and were read as the sensitive range", "Their raw words are stored too. Check what the camera's firmware means by them."},
});
// clang-format on
static_assert(table.size() * sizeof(std::uint64_t) == sizeof(Counters), "every counter needs a row");

}  // namespace

void Counters::count_frames(FrameStatus status, std::uint64_t frames) {
    frames_expected += frames;
    frames_whole += status == FrameStatus::whole ? frames : 0;
    frames_partial += status == FrameStatus::partial ? frames : 0;
    frames_missing += status == FrameStatus::missing ? frames : 0;
}

void Counters::set_totals(const Counters& other) {
    frames_expected = other.frames_expected;
    frames_whole = other.frames_whole;
    frames_partial = other.frames_partial;
    frames_missing = other.frames_missing;
    events = other.events;
}

Counters& Counters::operator+=(const Counters& other) {
    for (const CounterInfo& counter : table) {
        this->*counter.member += other.*counter.member;
    }
    return *this;
}

Counters& Counters::operator-=(const Counters& other) {
    for (const CounterInfo& counter : table) {
        this->*counter.member -= other.*counter.member;
    }
    return *this;
}

std::span<const CounterInfo> counter_table() {
    return table;
}

}  // namespace fccd
