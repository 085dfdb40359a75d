#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "processing/fastccd/frame.h"

namespace fccd {

/// The books of a run. `counter_table` says what each entry counts.
struct Counters {
    std::uint64_t frames_expected = 0;
    std::uint64_t frames_whole = 0;
    std::uint64_t frames_partial = 0;
    std::uint64_t frames_missing = 0;
    std::uint64_t events = 0;
    std::uint64_t frames_skipped = 0;
    std::uint64_t frames_dropped_by_ring = 0;
    std::uint64_t frames_wrong_length = 0;
    std::uint64_t frames_failed = 0;
    std::uint64_t frames_saturated = 0;
    std::uint64_t baseline_alarms = 0;
    std::uint64_t packets_received = 0;
    std::uint64_t packets_lost = 0;
    std::uint64_t packets_dropped_by_kernel = 0;
    std::uint64_t packets_uncertain = 0;
    std::uint64_t packets_incomplete = 0;
    std::uint64_t packets_duplicate = 0;
    std::uint64_t packets_late = 0;
    std::uint64_t packets_stray = 0;
    std::uint64_t packets_foreign = 0;
    std::uint64_t packets_malformed = 0;
    std::uint64_t packets_oversized = 0;
    std::uint64_t packets_trailer = 0;
    std::uint64_t pixels_coarse = 0;
    std::uint64_t pixels_without_dark = 0;
    std::uint64_t pixels_clamped = 0;
    std::uint64_t pixels_bad = 0;
    std::uint64_t pixels_gain_code_01 = 0;

    /// The only way that frames are entered, so that expected = whole + partial + missing.
    void count_frames(FrameStatus status, std::uint64_t frames = 1);
    /// Takes the frame and event totals from `other`.
    void set_totals(const Counters& other);
    [[nodiscard]] bool frames_lost() const { return frames_whole != frames_expected; }

    Counters& operator+=(const Counters& other);
    Counters& operator-=(const Counters& other);
};

struct CounterInfo {
    std::string_view name;
    std::uint64_t Counters::* member;
    std::string_view counts;
    /// What to do if it is not zero. Empty where that is no fault.
    std::string_view advice;
};

[[nodiscard]] std::span<const CounterInfo> counter_table();

}  // namespace fccd
