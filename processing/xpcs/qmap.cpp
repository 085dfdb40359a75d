#include "processing/xpcs/qmap.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "processing/core/error.h"
#include "processing/fastccd/geometry.h"
#include "processing/xpcs/events.h"

namespace fccd::xpcs {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double kev_angstrom = 12.39841984;
constexpr std::uint32_t no_cell = UINT32_MAX;

/// From the sample to a pixel, with z along the beam.
std::array<double, 3> ray_to(const Scattering& at, double column, double row) {
    const double x = (column - at.beam_x) * at.pixel_m;
    const double y = (row - at.beam_y) * at.pixel_m;
    if (at.arm_degrees == 0) {
        return {x, y, at.distance_m};
    }
    const double sine = std::sin(at.arm_degrees * degree);
    const double cosine = std::cos(at.arm_degrees * degree);
    return {x * cosine + at.distance_m * sine, y, at.distance_m * cosine - x * sine};
}

/// Where the columns of an image lie on the sensor. A FastCCD's overscan columns lie between them.
class SensorColumns {
public:
    explicit SensorColumns(Shape shape)
        : shape_{shape},
          overscan_{Geometry::is_valid(shape.columns, shape.rows)
                        ? static_cast<double>(Geometry{shape.columns, shape.rows}.channel_width()) - width
                        : 0} {}

    [[nodiscard]] bool is_overscan(double column, double row) const {
        const double place = place_in_channel(column, row, channel_of(column));
        return overscan_ > 0 && (place < 0 || place >= width);
    }

    /// Also between pixels, and off the chip.
    [[nodiscard]] double on_sensor(double column, double row) const {
        if (overscan_ == 0) {
            return column;
        }
        const double on_chip = std::clamp(column, 0.0, static_cast<double>(shape_.columns - 1));
        const double channel = channel_of(on_chip);
        return channel * width + std::clamp(place_in_channel(on_chip, row, channel), -0.5, width - 0.5) +
               column - on_chip;
    }

private:
    static constexpr double width = Geometry::min_channel_width;

    [[nodiscard]] double channel_of(double column) const {
        return std::floor((column + 0.5) / (width + overscan_));
    }
    /// The overscan comes first in the upper half of the image, and last in the lower.
    [[nodiscard]] double place_in_channel(double column, double row, double channel) const {
        return column - channel * (width + overscan_) -
               (2 * row + 1 < static_cast<double>(shape_.rows) ? overscan_ : 0);
    }

    Shape shape_;
    double overscan_;
};

/// Even steps, of which each holds its low edge and the last also its high one.
struct Axis {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();
    bool logarithmic = false;

    void include(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    [[nodiscard]] std::size_t step_of(double value, std::size_t steps) const {
        const double share =
            logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
        return high > low ? std::min(static_cast<std::size_t>(share * static_cast<double>(steps)), steps - 1)
                          : 0;
    }
    [[nodiscard]] std::vector<double> centres(std::size_t steps) const {
        std::vector<double> result;
        for (std::size_t step = 0; step < steps; ++step) {
            const double share = (static_cast<double>(step) + 0.5) / static_cast<double>(steps);
            result.push_back(logarithmic ? low * std::pow(high / low, share) : std::lerp(low, high, share));
        }
        return result;
    }
};

/// Gives a label to each cell that holds a pixel.
Partition label_cells(std::span<const std::uint32_t> cell_of_pixel, std::vector<double> q,
                      std::vector<double> phi) {
    std::vector<std::uint16_t> label_of_cell(q.size() * phi.size());
    for (const std::uint32_t cell : cell_of_pixel) {
        if (cell != no_cell) {
            label_of_cell[cell] = 1;
        }
    }
    Partition result{std::vector<std::uint16_t>(cell_of_pixel.size()), std::move(q), std::move(phi), {}};
    for (std::uint32_t cell = 0; cell < label_of_cell.size(); ++cell) {
        if (label_of_cell[cell] != 0) {
            result.cells.push_back(cell);
            label_of_cell[cell] = static_cast<std::uint16_t>(result.cells.size());
        }
    }
    std::ranges::transform(cell_of_pixel, result.labels.begin(),
                           [&](std::uint32_t cell) { return cell == no_cell ? 0 : label_of_cell[cell]; });
    return result;
}

void check(const QmapRecipe& recipe) {
    if (!recipe.has_geometry()) {
        throw InputError{
            "there is no qmap. Name a file, or set the beam's centre, the distance and the energy"};
    }
    const std::size_t dynamic_bins = recipe.rings * recipe.sectors;
    const std::size_t static_bins = dynamic_bins * recipe.subrings * recipe.subsectors;
    if (dynamic_bins > most_dynamic_bins || static_bins > most_static_bins) {
        throw InputError{"the qmap would have {} dynamic and {} static bins. The most are {} and {}",
                         dynamic_bins, static_bins, most_dynamic_bins, most_static_bins};
    }
}

}  // namespace

std::string Shape::text() const {
    return std::format("{}x{}", columns, rows);
}

std::vector<std::size_t> Partition::sizes() const {
    std::vector<std::size_t> counts(bins() + 1);
    for (const std::uint16_t label : labels) {
        ++counts[label];
    }
    counts.erase(counts.begin());
    return counts;
}

double Scattering::q_at(double column, double row) const {
    const auto [x, y, z] = ray_to(*this, column, row);
    const double across = x * x + y * y;
    const double length = std::sqrt(across + z * z);
    // 2 sin²θ = 1 - z / length, in a form that keeps its digits at small angles.
    const double twice_sine_squared = z > 0 ? across / (length * (length + z)) : 1 - z / length;
    return 4 * std::numbers::pi * energy_kev / kev_angstrom * std::sqrt(twice_sine_squared / 2);
}

double Scattering::phi_at(double column, double row) const {
    const auto [x, y, z] = ray_to(*this, column, row);
    return -std::atan2(y, x) / degree;
}

void Qmap::settle(std::string_view name) {
    dynamic_of_static.assign(statics.bins(), 0);
    for (std::size_t pixel = 0; pixel < pixels(); ++pixel) {
        std::uint16_t& coarse = dynamics.labels[pixel];
        std::uint16_t& fine = statics.labels[pixel];
        if (mask[pixel] == 0 || coarse == 0 || fine == 0) {
            coarse = fine = 0;
            continue;
        }
        std::uint16_t& owner = dynamic_of_static[fine - 1];
        if (owner != 0 && owner != coarse) {
            throw InputError{
                "{} has crossed bins: static bin {} lies in both dynamic bins {} and {}. Make it again, with "
                "static counts that are multiples of the dynamic ones",
                name, fine, owner, coarse};
        }
        owner = coarse;
    }
    if (std::ranges::none_of(dynamic_of_static, std::identity{})) {
        throw InputError{"{} leaves no pixel in any bin. Check the mask and the range of q", name};
    }
}

std::vector<double> Qmap::mean_q_squared() const {
    std::vector<double> sums(dynamics.bins());
    std::vector<double> counts(dynamics.bins());
    for (std::size_t bin = 0; bin < statics.bins(); ++bin) {
        if (const std::size_t label = dynamic_of_static[bin]; label != 0) {
            sums[label - 1] += statics.q_of(bin) * statics.q_of(bin);
            ++counts[label - 1];
        }
    }
    std::ranges::transform(sums, counts, sums.begin(), std::divides{});
    return sums;
}

std::string Qmap::fingerprint() const {
    std::string digests = shape.text();
    const auto add = [&](const auto& values) {
        const std::string_view bytes{reinterpret_cast<const char*>(values.data()),
                                     std::span{values}.size_bytes()};
        digests += std::format(" {:x}", std::hash<std::string_view>{}(bytes));
    };
    add(mask);
    for (const Partition* partition : {&dynamics, &statics}) {
        add(partition->labels);
        add(partition->q);
        add(partition->phi);
    }
    add(std::array{scattering.beam_x, scattering.beam_y, scattering.distance_m, scattering.energy_kev});
    return std::format("{:016x}", std::hash<std::string>{}(digests));
}

QmapRecipe QmapRecipe::from(const Settings& settings) {
    return {.scattering{settings.real("beam_x"), settings.real("beam_y"), 1e-6 * settings.real("pixel_size"),
                        settings.real("distance"), settings.real("energy"), settings.real("two_theta")},
            .q_min = settings.real("q_min"),
            .q_max = settings.real("q_max"),
            .rings = settings.count("rings"),
            .sectors = settings.count("sectors"),
            .subrings = settings.count("subrings"),
            .subsectors = settings.count("subsectors"),
            .logarithmic = settings.text("spacing") == "log"};
}

Qmap make_qmap(const QmapRecipe& recipe, Shape shape, std::vector<std::uint8_t> mask) {
    check(recipe);
    Axis radial{.logarithmic = recipe.logarithmic};
    Axis around;
    std::vector<double> q(shape.pixels(), not_a_number);
    std::vector<double> phi(shape.pixels());
    const SensorColumns columns{shape};
    Scattering on_sensor = recipe.scattering;
    on_sensor.beam_x = columns.on_sensor(on_sensor.beam_x, on_sensor.beam_y);
    for (std::size_t row = 0, pixel = 0; row < shape.rows; ++row) {
        for (std::size_t column = 0; column < shape.columns; ++column, ++pixel) {
            const auto y = static_cast<double>(row);
            const double x = columns.on_sensor(static_cast<double>(column), y);
            const double here = on_sensor.q_at(x, y);
            mask[pixel] = columns.is_overscan(static_cast<double>(column), y) ? 0 : mask[pixel];
            if (mask[pixel] != 0 && here >= recipe.q_min && (recipe.q_max == 0 || here <= recipe.q_max) &&
                (here > 0 || !recipe.logarithmic)) {
                q[pixel] = here;
                phi[pixel] = on_sensor.phi_at(x, y);
                radial.include(here);
                around.include(phi[pixel]);
            }
        }
    }
    radial.low = recipe.q_min > 0 ? recipe.q_min : radial.low;
    radial.high = recipe.q_max > 0 ? recipe.q_max : radial.high;

    const std::size_t fine_rings = recipe.rings * recipe.subrings;
    const std::size_t fine_sectors = recipe.sectors * recipe.subsectors;
    std::vector<std::uint32_t> fine(shape.pixels(), no_cell);
    std::vector<std::uint32_t> coarse(shape.pixels(), no_cell);
    for (std::size_t pixel = 0; pixel < shape.pixels(); ++pixel) {
        if (!std::isnan(q[pixel])) {
            const std::size_t ring = radial.step_of(q[pixel], fine_rings);
            const std::size_t sector = around.step_of(phi[pixel], fine_sectors);
            fine[pixel] = static_cast<std::uint32_t>(ring * fine_sectors + sector);
            // From the static bin, so that rounding cannot split one.
            coarse[pixel] = static_cast<std::uint32_t>(ring / recipe.subrings * recipe.sectors +
                                                       sector / recipe.subsectors);
        }
    }
    Qmap qmap{shape, std::move(mask),
              label_cells(coarse, radial.centres(recipe.rings), around.centres(recipe.sectors)),
              label_cells(fine, radial.centres(fine_rings), around.centres(fine_sectors)), recipe.scattering};
    qmap.settle("the qmap");
    return qmap;
}

}  // namespace fccd::xpcs
