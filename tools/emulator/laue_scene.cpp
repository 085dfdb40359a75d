#include "tools/emulator/laue_scene.h"

#include "processing/laue/simulator.h"

namespace fccd {
namespace {

constexpr std::size_t raster_side = 20;

laue::Simulator::Options options_for(const Sensor& sensor) {
    const auto columns = static_cast<std::uint32_t>(sensor.geometry().columns());
    const auto rows = static_cast<std::uint32_t>(sensor.geometry().rows());
    const laue::Calibration geometry{15, {(columns + 1) / 2.0, (rows + 1) / 2.0}, 0, 0, 0.03, columns, rows};
    return {.phases = laue::load_phases("Si"),
            .detector = geometry.detector(),
            .grid = {.columns = raster_side, .rows = raster_side},
            .seed = sensor.seed()};
}

class LaueScene : public Scene {
public:
    explicit LaueScene(const Sensor& sensor)
        : simulator_{options_for(sensor)}, pixel_of_word_(sensor.geometry().pixels()) {
        for (std::size_t word = 0; word < pixel_of_word_.size(); ++word) {
            pixel_of_word_[word] = sensor.geometry().pixel_of_word(word);
        }
    }

    void expose(std::uint64_t frame, std::size_t first_word, std::span<float> charge) override {
        if (drawn_ != frame) {
            const std::size_t row = frame / raster_side % raster_side;
            image_.assign(pixel_of_word_.size(), 0);
            simulator_.add_spots({static_cast<double>(frame % raster_side), static_cast<double>(row)}, frame,
                                 image_);
            drawn_ = frame;
        }
        for (std::size_t i = 0; i < charge.size(); ++i) {
            charge[i] = image_[pixel_of_word_[first_word + i]];
        }
    }

private:
    laue::Simulator simulator_;
    std::vector<std::uint32_t> pixel_of_word_;
    std::vector<float> image_;
    std::optional<std::uint64_t> drawn_;
};

}  // namespace

std::unique_ptr<Scene> make_laue_scene(const Sensor& sensor) {
    return std::make_unique<LaueScene>(sensor);
}

}  // namespace fccd
