#pragma once

#include <array>
#include <vector>

#include "processing/core/stage.h"
#include "processing/fastccd/dark.h"
#include "processing/fastccd/kernels.h"

namespace fccd {

/// Exact sums for one gain range, in the camera's order. Those of several ranks combine by adding the
/// first three, and taking the greater of the last two.
struct DarkSums {
    std::vector<std::uint64_t> samples;
    std::vector<std::uint64_t> sum;
    std::vector<std::uint64_t> squares;
    std::vector<std::uint64_t> highest;
    std::vector<std::uint64_t> deepest;
};

/// Sums the whole frames that this rank is given. Each result is just the frame's FrameHeader.
class DarkStage : public Stage {
public:
    explicit DarkStage(const Geometry& geometry) : geometry_{geometry} {}

    void process(std::span<std::byte> item, Buffer& result) override;

    [[nodiscard]] bool saw_coarse_words() const { return saw_coarse_words_; }
    /// Call once for a range, after the last frame.
    [[nodiscard]] DarkSums take_sums(std::size_t range);

private:
    struct Range {
        kernels::ShortSums recent;
        unsigned recent_frames = 0;
        DarkSums total;
    };

    bool add(std::span<const std::uint16_t> words, std::size_t range);
    Range& allocated(std::size_t range);
    static void carry(Range& range);

    Geometry geometry_;
    std::array<Range, pixel_word::ranges> ranges_;
    bool saw_coarse_words_ = false;
};

/// D and N as row-major images. Empty if no pixel has two samples.
[[nodiscard]] Dark::Range dark_images(const Geometry& geometry, const DarkSums& sums);

struct PixelSurvey {
    std::vector<std::uint32_t> pixel_mask;
    /// Pixels with no noise or no dark.
    std::size_t dead = 0;
    /// Pixels with many times the usual noise.
    std::size_t noisy = 0;
    /// Pixels that rose much further over their mean than they fell under it, as light or a cosmic ray makes
    /// them.
    std::size_t hit = 0;
};

[[nodiscard]] PixelSurvey survey_pixels(const Geometry& geometry, const DarkSums& sums,
                                        const Dark::Range& images);

}  // namespace fccd
