#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "processing/io/store/layout.h"

/// Ray casting of volumes. All triples are z, y, x.
namespace fccd::render {

using Triple = std::array<double, 3>;

/// The voxels that are drawn: a volume, or a smaller copy of it.
struct Grid {
    /// At full size. A side of the voxels that is not known is taken to be as long as their width.
    [[nodiscard]] static Grid of(const ImageLayout& layout);
    /// One for its shortest voxel side, at which it is neither a fog nor a wall.
    [[nodiscard]] double usual_opacity() const;

    Index3 shape{};
    /// In any unit of length.
    Triple voxel{1, 1, 1};
    /// Of the volume at full size, from the same corner, so that all its copies are framed alike.
    Triple extent{};
};

/// With no turn, the view is along z, with x to the right and y down.
struct View {
    std::size_t columns = 1024;
    std::size_t rows = 1024;
    /// About the volume's y axis, and then about the picture's horizontal.
    double azimuth_degrees = 0;
    double elevation_degrees = 0;
    /// At 1, the volume fits the picture however it is turned.
    double zoom = 1;
    /// Between the samples of a ray, in voxels.
    double step = 1;

    /// The length that a pixel covers.
    [[nodiscard]] double pixel_for(const Triple& extent) const;

    bool operator==(const View&) const = default;
};

/// Parallel rays through the centres of a view's pixels. Places are in voxels, whole at their centres.
struct Camera {
    Camera(const Grid& grid, const View& view);

    /// The column and row whose ray meets that place.
    [[nodiscard]] std::array<double, 2> pixel_of(const Triple& place) const;
    /// The cells of a grid of boxes, each before all that it can hide.
    [[nodiscard]] std::vector<Index3> front_to_back(const Box3& cells) const;

    Index3 shape;
    std::size_t columns;
    std::size_t rows;
    /// The first sample of the first pixel. All rays start in one plane, before the volume.
    Triple origin{};
    Triple per_column{};
    Triple per_row{};
    Triple per_sample{};
    /// Between samples, in the grid's unit.
    double step_length = 0;

private:
    Triple columns_per_voxel_{};
    Triple rows_per_voxel_{};
};

}  // namespace fccd::render
