#pragma once

#include <optional>
#include <vector>

#include "processing/xpcs/events.h"

namespace fccd::xpcs {

/// Finds the frame period from the frames' numbers and times.
class FrameClock {
public:
    struct Timing {
        /// Of the first frame, in seconds since 1970.
        double start = 0;
        /// The mean, without the pauses. NaN if the times do not advance.
        double period_s = not_a_number;
        /// Where a frame came far later than its number says.
        std::uint64_t pauses = 0;
    };

    /// The numbers must ascend.
    void note(std::uint64_t number, double timestamp);
    [[nodiscard]] Timing timing() const;

private:
    std::optional<double> start_;
    std::uint64_t last_number_ = 0;
    double last_timestamp_ = 0;
    // From each frame to the next that came.
    std::vector<double> periods_;
    std::vector<float> frames_;
};

}  // namespace fccd::xpcs
