#pragma once

#include <filesystem>

#include "processing/core/image.h"
#include "processing/core/settings.h"
#include "processing/io/store/codecs.h"
#include "processing/io/store/layout.h"
#include "processing/io/store/voxels.h"

namespace fccd {

struct OutputOptions {
    /// OME-Zarr if it ends in .zarr, and OME-TIFF if in .tif or .tiff.
    std::filesystem::path path;
    bool overwrite = false;
    /// OME-Zarr 0.5 in place of 0.4.
    bool zarr_version_3 = false;
    bool compressed = true;
    /// A multiple of 16.
    std::size_t chunk_side = 512;
    /// In OME-Zarr, chunks are then cubes, and levels halve z too. Chunks that are thinner than a cube, as
    /// all of a TIFF's are, get wider.
    bool volume = false;

    /// From "out", "overwrite", "zarr_version", "compression" and "chunk".
    [[nodiscard]] static OutputOptions from(const Settings& settings);
    /// The one that the output goes in.
    [[nodiscard]] std::filesystem::path folder() const {
        return (path.has_filename() ? path : path.parent_path()).parent_path();
    }
    /// Throws InputError for a name of neither kind.
    [[nodiscard]] bool is_zarr() const;
    /// Throws InputError if the name is of neither kind, or may not be replaced. For before the work starts.
    void check_name() const;
    [[nodiscard]] static bool is_in_zarr(const std::filesystem::path& file);
};

/// How an image is stored as a pyramid, each level the 2x2 mean of the last, until one chunk holds a plane. A
/// volume's levels halve the axes whose voxels are shortest, until one chunk holds a stack. Any rank may have
/// a plan, and encode chunks for the one `PyramidWriter`.
class PyramidPlan {
public:
    /// Encoding appends any number of these, each with its bytes.
    struct Header {
        ChunkId id;
        /// The part of the chunk whose samples follow. Empty if the whole chunk follows, packed.
        Box3 piece;
        std::size_t bytes;
        /// The chunk is in the shared folder already, and nothing follows.
        bool stored = false;
    };

    PyramidPlan(ImageLayout image, OutputOptions output);

    /// The columns and rows of a chunk that lie within the image.
    [[nodiscard]] std::pair<std::size_t, std::size_t> size_of(const ChunkId& id) const;
    /// `pixels` has that size. For an integer type they are rounded half to even and clamped, and NaN becomes
    /// 0. Thread-safe.
    void encode(const ChunkId& id, const Image& pixels, Buffer& result) const;
    /// The same for a whole chunk in the layout's type, with zeros beyond the image.
    void encode_samples(const ChunkId& id, std::span<const std::byte> samples, Buffer& result) const;
    /// The same for any box of whole chunks, cut off at the level's edge, in the layout's type. It also makes
    /// what it can of the smaller levels.
    void encode_block(StackId stack, VoxelView block, Buffer& result) const;
    /// Leaves the smaller levels out, and returns the block as the next has it. That is empty at the last
    /// level, and for a block of parts of chunks, which the writer finishes.
    [[nodiscard]] Voxels encode_one_level(const StackId& stack, const VoxelView& block, Buffer& result) const;
    /// By how much the level after this one shrinks along each axis. 1 at the last.
    [[nodiscard]] Index3 factors_after(std::size_t level) const;
    /// The most memory that the writer holds, if the chunks of each plane come row by row.
    [[nodiscard]] std::size_t writer_bytes() const;

    ImageLayout layout;
    OutputOptions options;
    Codec codec = Codec::none;
    std::vector<Level> levels;
    /// If this is set to the writer's, encoding stores chunks there itself.
    std::filesystem::path shared_folder;

private:
    void append_chunk(const ChunkId& id, const VoxelView& voxels, Buffer& result) const;
};

/// The setting "memory". Throws InputError unless it is a size with its unit.
[[nodiscard]] std::size_t memory_limit_bytes(const Settings& settings);

}  // namespace fccd
