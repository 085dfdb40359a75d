#include "processing/render/camera.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fccd::render {
namespace {

/// Exact at multiples of 90 degrees, so that a view along an axis samples whole voxels.
std::pair<double, double> sine_and_cosine(double degrees) {
    const auto snapped = [](double value) { return std::abs(value) < 1e-12 ? 0 : value; };
    const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
    return {snapped(std::sin(radians)), snapped(std::cos(radians))};
}

}  // namespace

Grid Grid::of(const ImageLayout& layout) {
    const double width = layout.voxel_um[2] > 0 ? layout.voxel_um[2] : 1;
    const Triple voxel =
        per_axis([&](auto axis) { return layout.voxel_um[axis] > 0 ? layout.voxel_um[axis] : width; });
    const Index3 shape = layout.shape.zyx();
    return {shape, voxel,
            per_axis([&](auto axis) { return static_cast<double>(shape[axis]) * voxel[axis]; })};
}

double Grid::usual_opacity() const {
    return std::min(0.5, 30 * std::ranges::min(voxel) / std::ranges::max(extent));
}

double View::pixel_for(const Triple& extent) const {
    return std::hypot(extent[0], extent[1], extent[2]) / static_cast<double>(std::min(columns, rows)) / zoom;
}

Camera::Camera(const Grid& grid, const View& view)
    : shape{grid.shape}, columns{view.columns}, rows{view.rows} {
    const auto [sin_a, cos_a] = sine_and_cosine(view.azimuth_degrees);
    const auto [sin_e, cos_e] = sine_and_cosine(view.elevation_degrees);
    const Triple right{-sin_a, 0, cos_a};
    const Triple down{-sin_e * cos_a, cos_e, -sin_e * sin_a};
    const Triple ahead{cos_e * cos_a, sin_e, cos_e * sin_a};
    const double pixel = view.pixel_for(grid.extent);
    step_length =
        view.step / std::hypot(ahead[0] / grid.voxel[0], ahead[1] / grid.voxel[1], ahead[2] / grid.voxel[2]);

    double nearest_corner = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double near_side = ahead[axis] >= 0 ? 0 : static_cast<double>(shape[axis]) * grid.voxel[axis];
        nearest_corner += ahead[axis] * (near_side - grid.extent[axis] / 2);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double voxel = grid.voxel[axis];
        per_column[axis] = right[axis] * pixel / voxel;
        per_row[axis] = down[axis] * pixel / voxel;
        per_sample[axis] = ahead[axis] * step_length / voxel;
        origin[axis] = (grid.extent[axis] / 2 + ahead[axis] * nearest_corner) / voxel - 0.5 +
                       per_sample[axis] / 2 - per_column[axis] * static_cast<double>(columns - 1) / 2 -
                       per_row[axis] * static_cast<double>(rows - 1) / 2;
        columns_per_voxel_[axis] = right[axis] * voxel / pixel;
        rows_per_voxel_[axis] = down[axis] * voxel / pixel;
    }
}

std::array<double, 2> Camera::pixel_of(const Triple& place) const {
    std::array<double, 2> pixel{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        pixel[0] += (place[axis] - origin[axis]) * columns_per_voxel_[axis];
        pixel[1] += (place[axis] - origin[axis]) * rows_per_voxel_[axis];
    }
    return pixel;
}

std::vector<Index3> Camera::front_to_back(const Box3& cells) const {
    std::vector<Index3> order;
    cells.for_each([&](const Index3& cell) {
        order.push_back(per_axis([&](auto axis) {
            return per_sample[axis] < 0 ? cells.low[axis] + cells.high[axis] - 1 - cell[axis] : cell[axis];
        }));
    });
    return order;
}

}  // namespace fccd::render
