#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "processing/fastccd/geometry.h"
#include "processing/fastccd/pixel_word.h"

namespace fccd {

/// What the sensor reads with no light.
struct Dark {
    /// Row-major images, NaN where a pixel had fewer than two samples. Empty if the range was not measured.
    struct Range {
        std::vector<float> mean;
        std::vector<float> noise;
    };

    /// Bits of `pixel_mask`, as NeXus defines them.
    static constexpr std::uint32_t dead = 1U << 1U;
    static constexpr std::uint32_t noisy = 1U << 4U;

    Geometry geometry;
    std::array<Range, pixel_word::ranges> ranges{};
    std::vector<std::uint32_t> pixel_mask{};

    std::uint64_t frames = 0;
    /// Of the first frame, in seconds since 1970. 0 means unknown, as it does for the exposure.
    double timestamp = 0;
    double exposure_s = 0;

    [[nodiscard]] std::uint64_t size_bytes() const {
        std::uint64_t values = pixel_mask.size();
        for (const Range& range : ranges) {
            values += range.mean.size() + range.noise.size();
        }
        return values * sizeof(float);
    }
};

}  // namespace fccd
