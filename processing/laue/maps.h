#pragma once

#include <deque>

#include "processing/core/colour_map.h"
#include "processing/core/image.h"
#include "processing/core/settings.h"
#include "processing/laue/grain_map.h"
#include "processing/laue/pattern.h"

namespace fccd::laue {

/// What the maps of a scan need to know of it.
struct ScanDescription {
    NamedValues parameters{};
    std::vector<Phase> phases{};
    double tilt_degrees = 0;
    /// Empty if it has to be found from the positions.
    std::optional<Grid> grid{};
    /// The numbers of the geometry, which must not change when a scan is resumed.
    std::string geometry{};
};

/// Places the points of a scan by their positions. Each cell shows the brightest grain of its latest point.
/// It keeps about 200 bytes a point. Not thread-safe.
class Maps {
public:
    explicit Maps(ScanDescription description) : description_{std::move(description)} {}

    void add(const Point& point, std::span<const Grain> grains);

    [[nodiscard]] const ScanDescription& description() const { return description_; }
    [[nodiscard]] std::size_t points() const { return entries_.size(); }
    [[nodiscard]] const Grid& grid() { return placed().grid; }
    /// Counted in the order of `add`.
    [[nodiscard]] std::optional<std::size_t> point_in(std::size_t cell);

    // Both throw InputError for a name that `map_table` lacks.
    /// Empty for a map of colours.
    [[nodiscard]] Image values(std::string_view name);
    /// Grey where there is no value. `limits` gets the ends of the colour scale, if there is one.
    [[nodiscard]] std::vector<Colour> colours(std::string_view name, Limits* limits = nullptr);

private:
    /// The maps that show a number of one point, which come last in the table.
    static constexpr std::size_t point_maps = 23;

    struct Entry {
        double x;
        double y;
        Mat33 orientation;
        /// -1 without a grain.
        std::int32_t phase;
        std::array<float, point_maps> values;
    };

    struct Placed {
        Grid grid;
        std::vector<std::optional<std::uint32_t>> points;
        std::optional<GrainMap> grains;
    };

    Placed& placed();
    [[nodiscard]] std::vector<Crystallite> crystallites();
    [[nodiscard]] std::vector<Colour> pole_figure(int axis);

    ScanDescription description_;
    std::deque<Entry> entries_;
    std::optional<Placed> placed_;
};

}  // namespace fccd::laue
