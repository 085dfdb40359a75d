#pragma once

#include <vector>

#include "processing/fastccd/reduced_frame.h"

namespace fccd {

/// The frame as an image, NaN where unknown. It is made in `scratch` unless the frame holds one.
[[nodiscard]] std::span<const float> frame_values(const ReducedFrame& frame, Storage storage,
                                                  const Geometry& geometry, std::vector<float>& scratch);

}  // namespace fccd
