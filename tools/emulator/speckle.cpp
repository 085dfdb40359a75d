#include "tools/emulator/speckle.h"

#include <algorithm>
#include <cmath>

#include "tools/emulator/random.h"

namespace fccd {
namespace {

/// Enough to fill the coarsest gain range, and few enough that exp(-mean) does not vanish.
constexpr double most_photons = 200;

/// Falls away from the centre with faint rings, as scattering from spheres does.
double profile(double radius) {
    const double x = radius / SpeckleScene::reference_radius;
    return std::exp(-1.5 * x) * (1 + 0.4 * std::cos(20 * x));
}

/// The factor on `shape` with which the share `occupancy` of the pixels gets a photon.
double brightness_for(double occupancy, std::span<const float> shape, double modes) {
    const std::size_t stride = shape.size() / 20'000 * 2 + 1;
    double low = 0;
    double high = most_photons;
    for (int step = 0; step < 32; ++step) {
        const double middle = (low + high) / 2;
        double excess = 0;
        for (std::size_t word = 0; word < shape.size(); word += stride) {
            excess += 1 - std::pow(1 + middle * shape[word] / modes, -modes) - occupancy;
        }
        (excess < 0 ? low : high) = middle;
    }
    return low;
}

float poisson(double mean, double uniform) {
    if (uniform < 1 - mean) {
        return 0;  // the usual case, decided without the exponential
    }
    int photons = 0;
    double term = std::exp(-mean);
    double below = term;
    while (below <= uniform && photons < 2 * most_photons) {
        term *= mean / ++photons;
        below += term;
    }
    return static_cast<float>(photons);
}

}  // namespace

SpeckleScene::SpeckleScene(const Sensor& sensor, double occupancy, std::size_t modes, double decay)
    : sensor_{sensor}, amplitudes_(2 * modes, std::vector<float>(sensor.geometry().pixels())) {
    const Geometry& geometry = sensor.geometry();
    const auto from_centre = [](std::size_t place, std::size_t size) {
        return static_cast<double>(place) - static_cast<double>(size - 1) / 2;
    };
    for (std::size_t word = 0; word < geometry.pixels(); ++word) {
        const std::size_t pixel = geometry.pixel_of_word(word);
        const double radius = std::hypot(from_centre(pixel % geometry.columns(), geometry.columns()),
                                         from_centre(pixel / geometry.columns(), geometry.rows()));
        const double rate = decay * std::pow(radius / reference_radius, 2);
        photons_per_square_.push_back(static_cast<float>(profile(radius)));
        memory_.push_back(static_cast<float>(std::exp(-rate)));
        renewal_.push_back(static_cast<float>(std::sqrt(-std::expm1(-2 * rate))));
    }
    const double brightness = brightness_for(occupancy, photons_per_square_, static_cast<double>(modes));
    for (float& photons : photons_per_square_) {
        photons *= static_cast<float>(brightness / static_cast<double>(amplitudes_.size()));
    }
}

void SpeckleScene::advance_field(std::uint64_t frame, std::size_t first_word,
                                 std::span<float> sum_of_squares) {
    std::ranges::fill(sum_of_squares, 0.0F);
    const auto memory = std::span{memory_}.subspan(first_word);
    const auto renewal = std::span{renewal_}.subspan(first_word);
    for (std::size_t component = 0; component < amplitudes_.size(); ++component) {
        const auto fresh = sensor_.gaussians().run(
            hash_of(sensor_.seed(), Use::field, frame, first_word, component), sum_of_squares.size());
        const auto amplitude = std::span{amplitudes_[component]}.subspan(first_word);
        if (frame == 0) {
            std::ranges::copy(fresh, amplitude.begin());
        } else {
            for (std::size_t i = 0; i < fresh.size(); ++i) {
                amplitude[i] = memory[i] * amplitude[i] + renewal[i] * fresh[i];
            }
        }
        for (std::size_t i = 0; i < fresh.size(); ++i) {
            sum_of_squares[i] += amplitude[i] * amplitude[i];
        }
    }
}

void SpeckleScene::expose(std::uint64_t frame, std::size_t first_word, std::span<float> charge) {
    advance_field(frame, first_word, charge);
    const std::uint64_t key = hash_of(sensor_.seed(), Use::photon, frame);
    for (std::size_t i = 0; i < charge.size(); ++i) {
        const std::size_t word = first_word + i;
        charge[i] = Sensor::counts_per_photon *
                    poisson(photons_per_square_[word] * charge[i], uniform_from(hash_of(key + word)));
    }
}

}  // namespace fccd
