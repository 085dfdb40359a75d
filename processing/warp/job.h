#pragma once

#include "processing/io/store/image_store.h"
#include "processing/io/store/pyramid_plan.h"
#include "processing/warp/kernels.h"
#include "processing/warp/landmarks.h"
#include "processing/warp/mesh.h"

namespace fccd::warp {

/// A plane cut into equal tiles, which are numbered row by row.
struct Tiling {
    std::size_t columns = 0;
    std::size_t rows = 0;
    std::size_t tile_columns = 1;
    std::size_t tile_rows = 1;

    [[nodiscard]] static Tiling of(const Level& level) {
        return {level.shape.x, level.shape.y, level.chunk.x, level.chunk.y};
    }

    [[nodiscard]] std::size_t across() const { return (columns + tile_columns - 1) / tile_columns; }
    [[nodiscard]] std::size_t down() const { return (rows + tile_rows - 1) / tile_rows; }
    [[nodiscard]] std::size_t count() const { return across() * down(); }
    /// The part of a tile that is within the plane.
    [[nodiscard]] Box box(std::size_t tile) const;
    /// Calls `visit` with each tile under a box that is not empty, in order.
    void for_each_under(const Box& pixels, auto visit) const {
        const std::size_t pitch = across();
        for (std::size_t y = pixels.top / tile_rows; y <= (pixels.bottom - 1) / tile_rows; ++y) {
            for (std::size_t x = pixels.left / tile_columns; x <= (pixels.right - 1) / tile_columns; ++x) {
                visit(y * pitch + x);
            }
        }
    }
};

/// What a warp is to do, whichever scheduler does it. Each rank has its own. Not thread-safe.
class Job {
public:
    /// Throws InputError for whatever is wrong with the settings, the image or the points.
    Job(const Settings& settings, const std::filesystem::path& path);

    /// Those of an output tile that draw on the input.
    [[nodiscard]] std::vector<Block> blocks_of(std::size_t tile);

    [[nodiscard]] std::size_t planes() const { return output.layout.shape.planes(); }
    [[nodiscard]] ChunkId input_chunk(std::size_t plane, std::size_t tile) const;
    /// The place of a plane's first pixel in the image.
    [[nodiscard]] Extent corner_of(std::size_t plane) const;

    /// A whole output tile of zeros in `buffer`. In a dry run it has no samples.
    [[nodiscard]] Canvas<std::byte> blank_tile(std::size_t tile, Buffer& buffer) const;
    [[nodiscard]] std::size_t output_tile_bytes() const;
    /// Appends a tile for the PyramidWriter, unless this is a dry run.
    void encode(std::size_t plane, std::size_t tile, const Buffer& buffer, Buffer& result) const;

    /// The schedule and the cache run as ever, but no pixel is read or made.
    bool dry_run;
    ImageStore input;
    PyramidPlan output;
    Tiling input_tiles;
    Tiling output_tiles;
    Sampling sampling;
    /// In pixels.
    Landmarks landmarks;
    /// The farthest that the warp passes from a point, in input pixels.
    double largest_residual_px = 0;
    std::vector<std::string> warnings;

private:
    Job(const Settings& settings, const std::filesystem::path& path, const ImageLayout& fixed);
    void check_points(const Settings& settings);

    std::optional<Mesh> mesh_;
};

}  // namespace fccd::warp
