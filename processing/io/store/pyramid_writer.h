#pragma once

#include <map>

#include "processing/core/stage.h"
#include "processing/io/store/container.h"

namespace fccd {

/// Writes an OME-Zarr or OME-TIFF pyramid from the chunks of its largest level, in any order. The output
/// appears whole with `finish`, or not at all. Not thread-safe.
class PyramidWriter : public Sink {
public:
    /// Throws InputError if the output's name is taken.
    explicit PyramidWriter(PyramidPlan plan);
    ~PyramidWriter() override = default;
    PyramidWriter(const PyramidWriter&) = delete;
    PyramidWriter& operator=(const PyramidWriter&) = delete;

    /// Takes any number of chunks, one after another, as `PyramidPlan::encode` made them.
    void consume(std::span<const std::byte> encoded) override;
    /// Every chunk must have come, once.
    void finish();

    /// Of the chunks of the largest level, from 0 to 1.
    [[nodiscard]] double progress() const;
    [[nodiscard]] std::uint64_t stored_bytes() const { return stored_bytes_; }

private:
    /// A chunk of a smaller level, while its quarters come in.
    struct Gathering {
        std::vector<std::byte> samples;
        std::size_t missing_bytes;
    };

    /// Appends the chunk of the next level to `more`, if this one completes it.
    void gather(const ChunkId& id, std::span<const std::byte> half, Buffer& more);
    void widen_window(const ChunkId& id, std::span<const std::byte> packed);

    PyramidPlan plan_;
    std::unique_ptr<Container> container_;
    std::map<ChunkId, Gathering> gathering_;
    std::vector<bool> arrived_;
    std::size_t arrivals_ = 0;
    std::uint64_t stored_bytes_ = 0;
    std::vector<Limits> windows_;
};

}  // namespace fccd
