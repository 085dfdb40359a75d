#include "daemon/wire/frame_numbering.h"

#include <algorithm>
#include <cmath>

namespace fccd {
namespace {

constexpr double lap = 65536;
/// A restart begins at 0, but its first few frames may be lost.
constexpr std::uint16_t restart_numbers = 8;
// Steps up to these sizes count as loss whatever the clock says.
constexpr double plain_step = 1000;
constexpr double plain_step_to_restart_number = 16;

}  // namespace

FrameNumbering::FrameNumbering(std::uint16_t wire_number, Time time)
    : first_{wire_number}, first_time_{time}, newest_{wire_number}, newest_time_{time} {}

FrameNumbering::Seconds FrameNumbering::period() const {
    return newest_ > first_ ? std::max(Seconds{newest_time_ - first_time_}, Seconds{}) / (newest_ - first_)
                            : Seconds{};
}

std::optional<double> FrameNumbering::periods_until(Time time) const {
    return period() > Seconds{} ? std::optional{(time - newest_time_) / period()} : std::nullopt;
}

std::optional<int> FrameNumbering::step_to(std::uint16_t wire_number, Time time) const {
    // No lap fits in a second, and the test spares every packet a division.
    if (time - newest_time_ > std::chrono::seconds{1} && periods_until(time) > lap / 2) {
        return std::nullopt;
    }
    return static_cast<std::int16_t>(wire_number - newest_);
}

std::optional<std::uint64_t> FrameNumbering::resolve_jump(std::uint16_t wire_number, Time time) const {
    const double step = static_cast<std::uint16_t>(wire_number - newest_);
    const double due = periods_until(time).value_or(0);
    const double laps = std::max(0.0, std::round((due - step) / lap));
    const double timed_step = step + laps * lap;

    // Where a restart, or a mere pause of the camera, would look the same, the clock has to agree closely.
    const bool like_restart = wire_number < restart_numbers;
    const bool like_pause = laps > 0 && step <= plain_step;
    const double tolerance = 8 + (like_restart || like_pause ? std::min(0.002 * due, 256.0) : 0.1 * due);
    if (timed_step > 0 && std::abs(timed_step - due) <= tolerance) {
        return newest_ + static_cast<std::uint64_t>(timed_step);
    }
    const double uneven_trigger_step = laps == 0 ? std::min(2 * due, lap / 2) : 0;
    const double largest_step =
        like_restart ? plain_step_to_restart_number : std::max(plain_step, uneven_trigger_step);
    if (step > 0 && step <= largest_step) {
        return newest_ + static_cast<std::uint64_t>(step);
    }
    return std::nullopt;
}

void FrameNumbering::advance_to(std::uint64_t number, Time time) {
    longest_period_ = std::max(longest_period_, Seconds{time - newest_time_} / (number - newest_));
    newest_ = number;
    newest_time_ = time;
}

}  // namespace fccd
