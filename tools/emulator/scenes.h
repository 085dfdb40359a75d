#pragma once

#include <memory>
#include <span>

#include "processing/core/settings.h"
#include "tools/emulator/sensor.h"

namespace fccd {

/// The light that falls on the sensor.
class Scene {
public:
    virtual ~Scene() = default;

    /// The charge, in counts, of the pixel words from `first_word` on. Frames are asked for in order, and
    /// each piece once, in pieces of at most `GaussianTable::longest_run`.
    virtual void expose(std::uint64_t frame, std::size_t first_word, std::span<float> charge) = 0;

    /// If not 0, the camera prepares this many frames and loops over them, which keeps up with line rate.
    [[nodiscard]] virtual std::size_t loop_frames() const { return 0; }
};

/// `sensor` must outlive the scene.
[[nodiscard]] std::unique_ptr<Scene> make_scene(const Settings& settings, const Sensor& sensor);

}  // namespace fccd
