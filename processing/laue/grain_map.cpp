#include "processing/laue/grain_map.h"

#include <algorithm>

#include "processing/laue/orientation.h"

namespace fccd::laue {
namespace {

constexpr float unknown = std::numeric_limits<float>::quiet_NaN();
constexpr double same_grain_degrees = 5;

/// The cells before and above, and then those after and below. At an edge, the cell itself.
std::array<std::size_t, 4> neighbours(const Grid& grid, std::size_t cell) {
    const std::size_t column = cell % grid.columns;
    return {column > 0 ? cell - 1 : cell, cell >= grid.columns ? cell - grid.columns : cell,
            column + 1 < grid.columns ? cell + 1 : cell,
            cell + grid.columns < grid.cells() ? cell + grid.columns : cell};
}

/// Infinite unless both are of one phase.
double angle_between(const Crystallite& a, const Crystallite& b) {
    return a.phase == b.phase ? misorientation(*a.phase, *a.orientation, *b.orientation)
                              : std::numeric_limits<double>::infinity();
}

Boundary boundary_between(const Crystallite& a, const Crystallite& b, double angle) {
    if (a.phase != b.phase) {
        return b.phase == nullptr ? Boundary::none : Boundary::phase;
    }
    if (angle <= 15) {
        return angle < 2 ? Boundary::none : Boundary::low_angle;
    }
    return are_twins(*a.phase, *a.orientation, *b.orientation) ? Boundary::twin : Boundary::high_angle;
}

void compare_neighbours(const Grid& grid, std::span<const Crystallite> cells, std::size_t cell,
                        GrainMap& map) {
    double sum = 0;
    double count = 0;
    Boundary highest = Boundary::none;
    for (const std::size_t other : neighbours(grid, cell)) {
        const double angle = angle_between(cells[cell], cells[other]);
        if (other != cell && angle <= same_grain_degrees) {
            sum += angle;
            ++count;
        }
        if (other > cell) {
            highest = std::max(highest, boundary_between(cells[cell], cells[other], angle));
        }
    }
    map.kernel_average[cell] = count > 0 ? static_cast<float>(sum / count) : unknown;
    map.boundary[cell] = static_cast<float>(highest);
}

void flood(const Grid& grid, std::span<const Crystallite> cells, std::size_t seed, GrainMap& map) {
    const Phase& phase = *cells[seed].phase;
    // Each orientation is turned to the equivalent that is nearest to its neighbour's, so that they can be
    // added.
    std::vector<std::pair<std::size_t, Mat33>> members{{seed, *cells[seed].orientation}};
    Mat33 sum{0};
    for (std::size_t next = 0; next < members.size(); ++next) {
        const auto [cell, orientation] = members[next];
        sum = sum + orientation;
        for (const std::size_t other : neighbours(grid, cell)) {
            if (std::isnan(map.grain[other]) &&
                angle_between(cells[cell], cells[other]) < same_grain_degrees) {
                map.grain[other] = map.grain[seed];
                const Mat33& own = *cells[other].orientation;
                members.emplace_back(other, own * nearest_symmetry(phase, own, orientation));
            }
        }
    }
    const Mat33 mean = nearest_rotation(sum);
    for (const auto& [cell, orientation] : members) {
        map.deviation[cell] = static_cast<float>(misorientation(phase, mean, orientation));
    }
}

}  // namespace

GrainMap::GrainMap(const Grid& grid, std::span<const Crystallite> cells)
    : kernel_average(cells.size(), unknown),
      boundary{kernel_average},
      grain{kernel_average},
      deviation{kernel_average} {
    float grains = 0;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        if (cells[cell].phase == nullptr) {
            continue;
        }
        compare_neighbours(grid, cells, cell, *this);
        if (std::isnan(grain[cell])) {
            grain[cell] = grains++;
            flood(grid, cells, cell, *this);
        }
    }
}

}  // namespace fccd::laue
