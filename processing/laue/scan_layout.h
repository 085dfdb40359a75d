#pragma once

#include <array>
#include <map>
#include <vector>

#include "processing/core/settings.h"
#include "processing/laue/map_info.h"

namespace fccd::laue {

using Position = std::array<double, 2>;

/// The grid on which positions, in the order of the scan, lie in spite of the motors' errors.
[[nodiscard]] Grid fit_grid(std::span<const Position> positions);

/// Where each image was taken, as far as the settings say: on a raster, or as a table has it.
class ScanLayout {
public:
    /// Throws InputError for a bad raster or table.
    explicit ScanLayout(const Settings& settings);

    /// Empty if the settings say nothing.
    [[nodiscard]] const std::optional<Grid>& grid() const { return grid_; }
    /// 0 if the settings say nothing.
    [[nodiscard]] std::size_t points() const { return points_; }

    /// For the image with this number and this place in the scan. Empty if the scan has no such image.
    [[nodiscard]] std::optional<Position> position(std::int64_t number, std::int64_t index) const;

private:
    void read_table(const std::filesystem::path& path);

    std::optional<Grid> grid_;
    std::size_t points_ = 0;
    Position step_{1, 1};
    bool snake_;
    std::map<std::int64_t, Position> table_;
    bool table_has_numbers_ = false;
};

}  // namespace fccd::laue
