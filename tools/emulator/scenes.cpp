#include "tools/emulator/scenes.h"

#include <algorithm>
#include <cmath>

#include "tools/emulator/laue_scene.h"
#include "tools/emulator/random.h"
#include "tools/emulator/speckle.h"

namespace fccd {
namespace {

class DarkScene : public Scene {
public:
    void expose(std::uint64_t /*frame*/, std::size_t /*first_word*/, std::span<float> charge) override {
        std::ranges::fill(charge, 0.0F);
    }
};

/// Independent hits, each with a quarter to all of one photon's charge, as sharing between pixels gives.
class HitsScene : public Scene {
public:
    HitsScene(std::uint64_t seed, double occupancy) : seed_{seed}, occupancy_{occupancy} {}

    void expose(std::uint64_t frame, std::size_t first_word, std::span<float> charge) override {
        const std::uint64_t key = hash_of(seed_, Use::hit, frame);
        for (std::size_t i = 0; i < charge.size(); ++i) {
            const double draw = uniform_from(hash_of(key + first_word + i));
            charge[i] = draw < occupancy_
                            ? Sensor::counts_per_photon * static_cast<float>(0.25 + 0.75 * draw / occupancy_)
                            : 0;
        }
    }

    /// A multiple of the number of gain ranges, so that a cycle through them survives the loop.
    [[nodiscard]] std::size_t loop_frames() const override { return 15; }

private:
    std::uint64_t seed_;
    double occupancy_;
};

}  // namespace

std::unique_ptr<Scene> make_scene(const Settings& settings, const Sensor& sensor) {
    const std::string& scene = settings.text("scene");
    if (scene == "dark") {
        return std::make_unique<DarkScene>();
    }
    if (scene == "hits") {
        return std::make_unique<HitsScene>(sensor.seed(), settings.real("occupancy"));
    }
    if (scene == "laue") {
        return make_laue_scene(sensor);
    }
    return std::make_unique<SpeckleScene>(sensor, settings.real("occupancy"), settings.count("speckle_modes"),
                                          settings.real("speckle_decay"));
}

}  // namespace fccd
