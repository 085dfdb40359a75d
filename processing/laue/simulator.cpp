#include "processing/laue/simulator.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace fccd::laue {
namespace {

class Dice {
public:
    Dice(std::uint64_t seed, std::uint64_t use) : seeds_{seed, use}, engine_{seeds_} {}

    double between(double low, double high) { return std::uniform_real_distribution{low, high}(engine_); }
    std::size_t below(std::size_t end) { return engine_() % end; }
    double normal() { return normal_(engine_); }
    Vec3 vector() { return {normal(), normal(), normal()}; }

    /// Uniform over all rotations, as a quaternion of four normal numbers is.
    Mat33 rotation() {
        const Vec3 axis = vector();
        return rotation_about(axis.changed_magnitude(2 * std::atan2(axis.length(), normal())));
    }

private:
    std::seed_seq seeds_;
    std::mt19937_64 engine_;
    std::normal_distribution<double> normal_;
};

}  // namespace

Simulator::Simulator(Options options)
    : options_{std::move(options)}, noise_(options_.detector.columns + 65536) {
    for (const Phase& phase : options_.phases) {
        reflections_.emplace_back(phase, options_.band);
    }
    Dice dice{options_.seed, 0};
    const Grid& grid = options_.grid;
    const auto [columns, rows] = std::pair{static_cast<double>(grid.columns), static_cast<double>(grid.rows)};
    const double radius = std::sqrt(columns * rows / static_cast<double>(options_.grains)) / 2;
    for (std::size_t i = 0; i < options_.grains; ++i) {
        Seed seed{{dice.between(-0.5, columns - 0.5), dice.between(-0.5, rows - 0.5)},
                  i % options_.phases.size(),
                  dice.rotation(),
                  {},
                  {dice.vector() * (0.2 * degree / radius), dice.vector() * (0.2 * degree / radius)}};
        std::ranges::generate(seed.strain, [&] { return options_.strain * dice.normal(); });
        seed.strain = deviator(seed.strain);
        if (i % 4 == 3 && options_.phases[seeds_.back().phase].cubic) {
            const Seed& parent = seeds_.back();
            seed.place = {parent.place[0] + radius, parent.place[1]};
            seed.phase = parent.phase;
            seed.orientation =
                parent.orientation * rotation_about(Vec3{1, 1, 1}.changed_magnitude(60 * degree));
            seed.bend = parent.bend;
        }
        seeds_.push_back(seed);
    }
    std::ranges::generate(noise_, [&] { return static_cast<float>(dice.normal()); });
}

std::vector<Simulator::Truth> Simulator::grains_at(Position position) const {
    const Grid& grid = options_.grid;
    const auto offset = [&](std::size_t grain) {
        const Position& place = seeds_[grain].place;
        return Vec3{(position[0] - grid.x) / grid.step_x - place[0],
                    (position[1] - grid.y) / grid.step_y - place[1], 0};
    };
    std::vector<std::size_t> nearest(seeds_.size());
    std::ranges::iota(nearest, 0);
    std::ranges::sort(nearest, {}, [&](std::size_t grain) { return offset(grain).length_sq(); });
    std::vector<Truth> lit;
    for (const std::size_t grain : std::span{nearest}.first(std::min(options_.overlap, nearest.size()))) {
        const Seed& seed = seeds_[grain];
        const Mat33 orientation =
            rotation_about(seed.bend[0] * offset(grain).x + seed.bend[1] * offset(grain).y) *
            seed.orientation;
        const Mat33 deformation = orientation * (Mat33{} + 1e-3 * to_matrix(seed.strain));
        lit.push_back({grain, seed.phase, with_unit_determinant(deformation.inverse().transpose()),
                       rotated(seed.strain, orientation)});
    }
    return lit;
}

void Simulator::add_spot(Pixel centre, double amplitude, double sigma, std::span<float> counts) const {
    const auto reach = static_cast<int>(5 * sigma) + 1;
    // The integral of a Gaussian of unit height over a pixel.
    const auto share = [&](double distance) {
        const double scale = std::numbers::sqrt2 * sigma;
        return scale / (2 * std::numbers::inv_sqrtpi) *
               (std::erf((distance + 0.5) / scale) - std::erf((distance - 0.5) / scale));
    };
    const Detector& detector = options_.detector;
    for (int y = static_cast<int>(centre.y) - reach; y <= centre.y + reach; ++y) {
        const double height = amplitude * share(y - centre.y);
        for (int x = static_cast<int>(centre.x) - reach; x <= centre.x + reach; ++x) {
            if (detector.contains({static_cast<double>(x), static_cast<double>(y)})) {
                counts[static_cast<std::size_t>(y - 1) * detector.columns + x - 1] +=
                    static_cast<float>(height * share(x - centre.x));
            }
        }
    }
}

void Simulator::add_spots(Position position, std::uint64_t image, std::span<float> counts) const {
    Dice dice{options_.seed, 2 * image + 1};
    const auto add = [&](Pixel centre, double brightest) {
        const double amplitude = 100 * std::pow(brightest / 100, dice.between(0, 1));
        add_spot(centre, amplitude, dice.between(0.8, 1.5), counts);
    };
    for (double rank = 1; const Truth& grain : grains_at(position)) {
        for (const Predicted& spot : reflections_[grain.phase].predict(grain.ub, options_.detector)) {
            if (dice.between(0, 1) >= options_.drop) {
                add(spot.pixel, 30000 / (rank * rank));
            }
        }
        ++rank;
    }
    for (std::size_t i = 0; i < options_.strays; ++i) {
        add({dice.between(1, options_.detector.columns), dice.between(1, options_.detector.rows)}, 30000);
    }
}

std::vector<std::uint16_t> Simulator::record(Position position, std::uint64_t image) const {
    constexpr float pedestal = 1000;
    constexpr float read_variance = 16;
    constexpr int hot_pixels = 20;
    const std::size_t columns = options_.detector.columns;
    const std::size_t rows = options_.detector.rows;
    std::vector<float> counts(columns * rows);
    add_spots(position, image, counts);

    Dice dice{options_.seed, 2 * image + 2};
    const auto dome = [](std::size_t place, std::size_t size) {
        const float share = static_cast<float>(place) / static_cast<float>(size);
        return 4 * share * (1 - share);
    };
    std::vector<std::uint16_t> pixels(counts.size());
    for (std::size_t row = 0; row < rows; ++row) {
        const std::span<const float> noise = std::span{noise_}.subspan(dice.below(noise_.size() - columns));
        for (std::size_t column = 0; column < columns; ++column) {
            // With 100 photons or more, Poisson's law is nearly normal.
            const float mean =
                counts[row * columns + column] + 100 + 200 * dome(row, rows) * dome(column, columns);
            const float value = pedestal + mean + std::sqrt(mean + read_variance) * noise[column];
            pixels[row * columns + column] = static_cast<std::uint16_t>(std::min(value, 65535.0F));
        }
        pixels[row * columns + columns / 3] = 0;
    }
    Dice sensor{options_.seed + 1, 0};
    for (int i = 0; i < hot_pixels; ++i) {
        pixels[sensor.below(pixels.size())] = 20000;
    }
    return pixels;
}

}  // namespace fccd::laue
