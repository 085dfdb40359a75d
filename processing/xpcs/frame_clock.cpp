#include "processing/xpcs/frame_clock.h"

#include "processing/xpcs/statics.h"

namespace fccd::xpcs {

void FrameClock::note(std::uint64_t number, double timestamp) {
    if (start_) {
        frames_.push_back(static_cast<float>(number - last_number_));
        periods_.push_back((timestamp - last_timestamp_) / frames_.back());
    }
    start_ = start_.value_or(timestamp);
    last_number_ = number;
    last_timestamp_ = timestamp;
}

FrameClock::Timing FrameClock::timing() const {
    // A frame that the host took in late is followed by some that seem early, so that must count as usual.
    constexpr double longest_delay_s = 0.1;
    const double usual = median(periods_);
    Timing timing{start_.value_or(0)};
    double seconds = 0;
    double frames = 0;
    for (std::size_t i = 0; i < periods_.size(); ++i) {
        if (std::abs(periods_[i] - usual) > 5 * usual + longest_delay_s) {
            ++timing.pauses;
        } else {
            seconds += periods_[i] * frames_[i];
            frames += frames_[i];
        }
    }
    timing.period_s = std::isfinite(seconds) && seconds > 0 ? seconds / frames : not_a_number;
    return timing;
}

}  // namespace fccd::xpcs
