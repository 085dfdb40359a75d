#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "processing/io/store/layout.h"
#include "processing/io/store/voxels.h"

namespace fccd {

struct TiffSeries;

/// An image file, as chunks. Thread-safe. Throws InputError, naming the file or the chunk, for whatever is
/// damaged.
class ChunkSource {
public:
    virtual ~ChunkSource() = default;

    /// Fills a whole chunk, also at the image's edge, where what lies outside is arbitrary.
    virtual void read(const ChunkId& id, std::span<std::byte> samples) = 0;
    /// Only if `reads_any_box`. The box lies within the level, and its samples are adjacent and of the
    /// layout's type.
    virtual void read_box(const StackId& /*stack*/, const VoxelSpan& /*into*/) {}

    ImageLayout layout;
    /// The largest first.
    std::vector<Level> levels;
    /// The most memory that reading a chunk takes beside the chunk, in chunks.
    std::size_t scratch_chunks = 2;
    /// Whether a box costs no more than its own voxels, so that a cache would not help.
    bool reads_any_box = false;
};

/// An OME-Zarr folder of version 0.4 or 0.5.
[[nodiscard]] std::unique_ptr<ChunkSource> open_zarr(const std::filesystem::path& path);
/// The first image that a TIFF file stores.
[[nodiscard]] std::unique_ptr<ChunkSource> open_tiff(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<ChunkSource> open_tiff(TiffSeries series);
/// Whichever it is.
[[nodiscard]] std::unique_ptr<ChunkSource> open_image(const std::filesystem::path& path);
/// Its last axes are z, y and x. An empty name takes the file's only dataset of three axes or more.
[[nodiscard]] std::unique_ptr<ChunkSource> open_hdf5(const std::filesystem::path& path,
                                                     const std::string& dataset);
/// Any of those, or a folder with a TIFF file for each z.
[[nodiscard]] std::unique_ptr<ChunkSource> open_volume(const std::filesystem::path& path,
                                                       const std::string& dataset = "");

[[nodiscard]] bool is_hdf5(const std::filesystem::path& path);
[[nodiscard]] bool is_zarr(const std::filesystem::path& path);

}  // namespace fccd
