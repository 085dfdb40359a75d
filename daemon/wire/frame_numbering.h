#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace fccd {

/// Turns the camera's 16-bit frame numbers into ones that never wrap.
///
/// The number wraps every 65.5 s at 1000 frames/s, jumps when frames are lost, and returns to zero when the
/// camera restarts. Only the size of a step and the time that it took tell these apart.
class FrameNumbering {
public:
    using Time = std::chrono::nanoseconds;
    using Seconds = std::chrono::duration<double>;

    FrameNumbering(std::uint16_t wire_number, Time time);

    [[nodiscard]] std::uint64_t newest() const { return newest_; }
    /// The mean so far, or zero while there is only one frame.
    [[nodiscard]] Seconds period() const;
    [[nodiscard]] Seconds longest_period() const { return longest_period_; }

    /// How far `wire_number` is ahead of the newest frame, the short way round. Empty after a silence so
    /// long that the number may have gone all the way round.
    [[nodiscard]] std::optional<int> step_to(std::uint16_t wire_number, Time time) const;

    /// The frame that a jump to `wire_number` leads to, or empty if only a restart explains it.
    [[nodiscard]] std::optional<std::uint64_t> resolve_jump(std::uint16_t wire_number, Time time) const;

    void advance_to(std::uint64_t number, Time time);

private:
    [[nodiscard]] std::optional<double> periods_until(Time time) const;

    std::uint64_t first_;
    Time first_time_;
    std::uint64_t newest_;
    Time newest_time_;
    Seconds longest_period_{};
};

}  // namespace fccd
