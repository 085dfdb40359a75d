#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <list>
#include <map>
#include <optional>

#include "processing/core/image.h"
#include "processing/core/task_thread.h"
#include "processing/io/store/chunk_source.h"

namespace fccd {

/// An image of any size in a TIFF file or an OME-Zarr folder, read by chunks through a cache. Thread-safe.
/// Throws InputError, naming the file or the chunk, for whatever is damaged.
class ImageStore {
public:
    /// A whole chunk in the layout's type, also at the image's edge, where what lies outside is arbitrary.
    using Chunk = std::shared_ptr<const std::vector<std::byte>>;

    /// The cache drops what was used longest ago once it holds more than `cache_bytes`. A chunk that a caller
    /// still holds lives on outside it.
    ImageStore(const std::filesystem::path& path, std::size_t cache_bytes);
    ImageStore(std::unique_ptr<ChunkSource> source, std::size_t cache_bytes);
    ~ImageStore();
    ImageStore(const ImageStore&) = delete;
    ImageStore& operator=(const ImageStore&) = delete;

    /// By its first bytes or its metadata's name alone.
    [[nodiscard]] static bool recognises(const std::filesystem::path& path);

    [[nodiscard]] const ImageLayout& layout() const { return source_->layout; }
    /// The largest first.
    [[nodiscard]] const std::vector<Level>& levels() const { return source_->levels; }
    [[nodiscard]] std::size_t chunk_bytes(std::size_t level) const;
    /// What reading a chunk of the largest level takes, beside the chunk.
    [[nodiscard]] std::size_t decoding_bytes() const { return source_->scratch_chunks * chunk_bytes(0); }
    void set_cache_bytes(std::size_t bytes);

    [[nodiscard]] Chunk chunk(const ChunkId& id);
    /// Whether it is in the cache. Asking does not count as a use.
    [[nodiscard]] bool holds(const ChunkId& id);
    /// Reads these into the cache in the background, in order, in place of those that an earlier call left
    /// waiting. An error comes only when the chunk is asked for.
    void prefetch(std::vector<ChunkId> ids);
    /// How often a chunk has been read from the file.
    [[nodiscard]] std::uint64_t chunk_reads() const { return reads_; }

    /// The chunks under a window of one plane, whose first pixel is `corner`. It must lie within the level.
    [[nodiscard]] std::vector<ChunkId> chunks_under(std::size_t level, const Extent& corner,
                                                    std::size_t columns, std::size_t rows) const;
    [[nodiscard]] Image read(std::size_t level, const Extent& corner, std::size_t columns, std::size_t rows);

    /// The chunks that a box touches.
    [[nodiscard]] std::vector<ChunkId> chunks_under(const StackId& stack, const Box3& box) const;
    /// Fills `into`, in its own type. Its box must overlap the level. Beyond that, the edge voxels repeat.
    void read(const StackId& stack, const VoxelSpan& into);
    /// The same into new memory: `layout().type` keeps the samples, and f32 gives floats.
    [[nodiscard]] Voxels read(const StackId& stack, const Box3& box, SampleType type);
    /// Whether a box costs no more than its own voxels, however the chunks lie.
    [[nodiscard]] bool reads_any_box() const { return source_->reads_any_box; }

private:
    struct Entry {
        std::shared_future<Chunk> chunk;
        std::list<ChunkId>::iterator place;
    };

    void copy_chunks(const StackId& stack, const VoxelSpan& into);
    void trim();
    void drop(ChunkId id);
    void prefetch_waiting();

    std::unique_ptr<ChunkSource> source_;
    std::atomic<std::uint64_t> reads_ = 0;

    std::mutex mutex_;
    std::size_t cache_bytes_;
    std::size_t held_bytes_ = 0;
    std::map<ChunkId, Entry> entries_;
    /// The most recently used first.
    std::list<ChunkId> by_use_;
    std::deque<ChunkId> waiting_;
    std::optional<TaskThread> prefetcher_;
};

}  // namespace fccd
