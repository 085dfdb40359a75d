#pragma once

#include "tools/emulator/scenes.h"

namespace fccd {

/// A raster of 20 x 20 points over silicon grains, one point a frame, again and again. The sensor has 30 µm
/// pixels, and its centre is 15 mm straight above the sample.
[[nodiscard]] std::unique_ptr<Scene> make_laue_scene(const Sensor& sensor);

}  // namespace fccd
