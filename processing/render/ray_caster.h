#pragma once

#include "processing/core/stage.h"
#include "processing/render/canvas.h"

namespace fccd::render {

/// What the rays gather in a block. Each sample of a ray falls in just one block, wherever the volume is cut.
/// Unfinished once `stop` is set.
[[nodiscard]] Canvas cast_rays(const Block& block, const Camera& camera, const Shading& shading,
                               std::size_t threads = 1, const StopFlag* stop = nullptr);

}  // namespace fccd::render
