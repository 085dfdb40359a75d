#pragma once

#include "processing/fastccd/reduced_frame.h"

namespace fccd::xpcs {

/// Appends a sparse or dense frame to `item`, without its raw image.
void pack_frame(const ReducedFrame& frame, Buffer& item);
/// A view of what `pack_frame` made.
[[nodiscard]] ReducedFrame unpack_frame(std::span<const std::byte> item);

}  // namespace fccd::xpcs
