#include "processing/laue/maps.h"

#include <algorithm>

#include "processing/laue/orientation.h"
#include "processing/laue/scan_layout.h"

namespace fccd::laue {
namespace {

using enum MapInfo::Kind;

constexpr float unknown = std::numeric_limits<float>::quiet_NaN();
constexpr Colour empty_colour{96, 96, 96};
constexpr std::size_t pole_figures = 3;
constexpr std::array neighbour_maps{&GrainMap::grain, &GrainMap::boundary, &GrainMap::kernel_average,
                                    &GrainMap::deviation};

// clang-format off
constexpr auto table = std::to_array<MapInfo>({
    {"ipf_x", "Orientation along sample x", "", colour},
    {"ipf_y", "Orientation along sample y", "", colour},
    {"ipf_z", "Orientation along the normal", "", colour},

    {"grain", "Grains", "", label},
    {"boundary", "Boundaries", "", label},
    {"kam", "Kernel average misorientation", "degrees"},
    {"grain_deviation", "Deviation from the grain's mean", "degrees"},

    {"strain_xx", "Strain xx", "1e-3", signed_value}, {"strain_yy", "Strain yy", "1e-3", signed_value},
    {"strain_zz", "Strain zz", "1e-3", signed_value}, {"strain_yz", "Strain yz", "1e-3", signed_value},
    {"strain_xz", "Strain xz", "1e-3", signed_value}, {"strain_xy", "Strain xy", "1e-3", signed_value},
    {"stress_xx", "Stress xx", "MPa", signed_value}, {"stress_yy", "Stress yy", "MPa", signed_value},
    {"stress_zz", "Stress zz", "MPa", signed_value}, {"stress_yz", "Stress yz", "MPa", signed_value},
    {"stress_xz", "Stress xz", "MPa", signed_value}, {"stress_xy", "Stress xy", "MPa", signed_value},
    {"equivalent_strain", "Equivalent strain", "1e-3"},
    {"von_mises", "Von Mises stress", "MPa"},
    {"phase", "Phase", "", label},
    {"spots", "Spots indexed"},
    {"residual", "Mean residual", "pixels"},
    {"score", "Score"},
    {"suspect", "Suspect grains", "", label},
    {"grains", "Grains in the beam"},
    {"peaks", "Peaks"},
    {"fwhm", "Peak width", "pixels"},
    {"status", "Status", "", label},
});
// clang-format on

std::size_t place_of(std::string_view name) {
    const auto* const found = std::ranges::find(table, name, &MapInfo::name);
    if (found == table.end()) {
        throw InputError{"there is no map called {}", name};
    }
    return static_cast<std::size_t>(found - table.begin());
}

Colour label_colour(float value) {
    constexpr auto first =
        std::to_array<Colour>({{240, 240, 240}, {86, 180, 233}, {0, 0, 0}, {213, 94, 0}, {0, 158, 115}});
    const auto number = static_cast<std::uint32_t>(value);
    if (number < first.size()) {
        return first.at(number);
    }
    const auto level = [&](std::uint32_t stride) {
        return static_cast<std::uint8_t>(48 + number * stride % 208);
    };
    return {level(79), level(131), level(47)};
}

}  // namespace

std::span<const MapInfo> map_table() {
    return table;
}

void Maps::add(const Point& point, std::span<const Grain> grains) {
    static_assert(table.size() == pole_figures + neighbour_maps.size() + point_maps);
    Entry entry{point.x, point.y, {}, -1, {}};
    entry.values.fill(unknown);
    const auto put = [](auto place, auto... values) { ((*place++ = static_cast<float>(values)), ...); };
    if (!grains.empty()) {
        const Grain& grain = *std::ranges::max_element(grains, {}, &Grain::intensity);
        entry.orientation = nearest_rotation(grain.ub);
        entry.phase = grain.phase < description_.phases.size() ? static_cast<std::int32_t>(grain.phase) : -1;
        std::apply(
            [&](auto... components) {
                put(entry.values.begin(), components..., grain.equivalent_strain, grain.von_mises,
                    grain.phase, grain.spots, grain.residual_px, grain.score, grain.doubts != 0);
            },
            std::tuple_cat(grain.strain.sample, grain.stress.sample));
    }
    if (point.status != Status::unreadable) {
        put(entry.values.end() - 4, grains.size(), point.peaks, point.fwhm_px > 0 ? point.fwhm_px : unknown);
    }
    entry.values.back() = static_cast<float>(point.status);
    entries_.push_back(entry);
    placed_.reset();
}

Maps::Placed& Maps::placed() {
    if (placed_) {
        return *placed_;
    }
    std::vector<Position> positions;
    for (const Entry& entry : entries_) {
        if (!description_.grid && std::isfinite(entry.x + entry.y)) {
            positions.push_back({entry.x, entry.y});
        }
    }
    Placed& fresh = placed_.emplace(Placed{description_.grid.value_or(fit_grid(positions)), {}, {}});
    fresh.points.resize(fresh.grid.cells());
    for (std::uint32_t i = 0; i < entries_.size(); ++i) {
        if (const auto cell = fresh.grid.cell_at(entries_[i].x, entries_[i].y)) {
            fresh.points[*cell] = i;
        }
    }
    return fresh;
}

std::optional<std::size_t> Maps::point_in(std::size_t cell) {
    return cell < grid().cells() ? placed().points[cell] : std::nullopt;
}

std::vector<Crystallite> Maps::crystallites() {
    std::vector<Crystallite> cells(grid().cells());
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        if (const auto point = point_in(cell); point && entries_[*point].phase >= 0) {
            cells[cell] = {&description_.phases[entries_[*point].phase], &entries_[*point].orientation};
        }
    }
    return cells;
}

Image Maps::values(std::string_view name) {
    const std::size_t place = place_of(name);
    if (place < pole_figures) {
        return {};
    }
    Placed& layout = placed();
    Image image{layout.grid.columns, layout.grid.rows, std::vector(layout.grid.cells(), unknown)};
    if (place < pole_figures + neighbour_maps.size()) {
        const GrainMap& grains =
            layout.grains ? *layout.grains : layout.grains.emplace(layout.grid, crystallites());
        image.values = grains.*neighbour_maps.at(place - pole_figures);
        return image;
    }
    for (std::size_t cell = 0; cell < image.values.size(); ++cell) {
        if (const auto point = layout.points[cell]) {
            image.values[cell] = entries_[*point].values.at(place - pole_figures - neighbour_maps.size());
        }
    }
    return image;
}

std::vector<Colour> Maps::pole_figure(int axis) {
    const std::vector<PoleFigureKey> keys(description_.phases.begin(), description_.phases.end());
    const Vec3 direction = sample_frame(description_.tilt_degrees).row_copy(axis);
    std::vector<Colour> colours(grid().cells());
    std::ranges::transform(crystallites(), colours.begin(), [&](const Crystallite& cell) {
        return cell.phase == nullptr ? empty_colour
                                     : keys[cell.phase - description_.phases.data()](
                                           cell.orientation->left_multiply(direction));
    });
    return colours;
}

std::vector<Colour> Maps::colours(std::string_view name, Limits* limits) {
    const std::size_t place = place_of(name);
    const MapInfo::Kind kind = table.at(place).kind;
    if (kind == colour) {
        return pole_figure(static_cast<int>(place));
    }
    const Image image = values(name);
    Limits scale = robust_limits(image.values);
    if (kind == signed_value) {
        scale.high = std::max(-scale.low, scale.high);
        scale.low = -scale.high;
    }
    if (limits != nullptr) {
        *limits = scale;
    }
    std::vector<Colour> colours(image.values.size());
    std::ranges::transform(image.values, colours.begin(), [&](float value) {
        if (std::isnan(value)) {
            return empty_colour;
        }
        return kind == label ? label_colour(value)
                             : colour_at(kind == signed_value ? ColourMap::diverging : ColourMap::viridis,
                                         (value - scale.low) / (scale.high - scale.low));
    });
    return colours;
}

}  // namespace fccd::laue
