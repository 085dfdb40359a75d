#include "processing/fastccd/frame_values.h"

#include <algorithm>
#include <limits>

#include "processing/fastccd/pixel_word.h"

namespace fccd {

std::span<const float> frame_values(const ReducedFrame& frame, Storage storage, const Geometry& geometry,
                                    std::vector<float>& scratch) {
    constexpr float unknown = std::numeric_limits<float>::quiet_NaN();
    if (storage == Storage::dense) {
        return frame.dense;
    }
    scratch.assign(geometry.pixels(), frame.status == FrameStatus::missing ? unknown : 0);
    if (storage == Storage::raw) {
        std::ranges::transform(frame.raw, scratch.begin(), pixel_word::value_of);
        return scratch;
    }
    for (std::size_t i = 0; i < frame.index.size(); ++i) {
        scratch[frame.index[i]] = frame.intensity[i];
    }
    for (std::size_t i = 0; i < frame.flagged_index.size(); ++i) {
        if ((frame.flagged_word[i] & pixel_word::bad_bit) != 0) {
            scratch[frame.flagged_index[i]] = unknown;
        }
    }
    mark_gaps(geometry, frame.gaps, std::span{scratch}, unknown);
    return scratch;
}

}  // namespace fccd
