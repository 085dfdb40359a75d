#pragma once

#include <map>
#include <optional>

#include "processing/core/spill_file.h"
#include "processing/core/stage.h"
#include "processing/io/store/container.h"

namespace fccd {

/// Writes an OME-Zarr or OME-TIFF pyramid from the chunks of its largest level, in any order. The output
/// appears whole with `finish`, or not at all. Not thread-safe.
class PyramidWriter : public Sink {
public:
    /// Throws InputError if the output's name is taken. Pieces of the smaller levels that wait beyond
    /// `waiting_bytes` go to a nameless file beside the output.
    explicit PyramidWriter(PyramidPlan plan,
                           std::size_t waiting_bytes = std::numeric_limits<std::size_t>::max());
    ~PyramidWriter() override = default;
    PyramidWriter(const PyramidWriter&) = delete;
    PyramidWriter& operator=(const PyramidWriter&) = delete;

    /// Takes any number of chunks, one after another, as `PyramidPlan::encode` made them.
    void consume(std::span<const std::byte> encoded) override;
    /// Every chunk must have come, once.
    void finish();

    /// For `PyramidPlan::shared_folder`. Empty for a TIFF.
    [[nodiscard]] std::filesystem::path shared_folder() const { return container_->shared_folder(); }
    /// Of the chunks of the largest level, from 0 to 1.
    [[nodiscard]] double progress() const;
    [[nodiscard]] std::uint64_t stored_bytes() const { return stored_bytes_; }

private:
    struct Piece {
        Box3 box;
        /// Empty while they are in the spill file.
        std::vector<std::byte> samples;
        SpillFile::Place place;
    };
    /// A chunk of a smaller level, while its pieces come in.
    struct Gathering {
        std::vector<Piece> pieces;
        std::size_t voxels = 0;
    };

    void take_chunk(const PyramidPlan::Header& header, std::span<const std::byte> packed);
    /// Encodes the chunk into `more`, if this piece completes it.
    void gather(const PyramidPlan::Header& header, std::span<const std::byte> samples, Buffer& more);
    void widen_window(const ChunkId& id, std::span<const std::byte> packed);

    PyramidPlan plan_;
    std::unique_ptr<Container> container_;
    std::map<ChunkId, Gathering> gathering_;
    std::size_t room_bytes_;
    std::optional<SpillFile> spill_;
    std::vector<bool> arrived_;
    std::size_t arrivals_ = 0;
    std::uint64_t stored_bytes_ = 0;
    std::vector<Limits> windows_;
};

}  // namespace fccd
