#pragma once

#include "processing/io/chunk_pipeline.h"
#include "processing/io/hdf5.h"

namespace fccd {

/// A dataset that grows along its first dimension while readers follow it.
///
/// All HDF5 calls after construction run on the pipeline's thread, which must be drained before a column
/// is destroyed.
class Column {
public:
    struct Format {
        HighFive::DataType type;
        /// The shape of one row: empty for a list of numbers.
        h5::Shape row{};
        /// With 0 the column is stored uncompressed, which suits a few bytes a frame.
        std::size_t rows_per_chunk = 0;
        /// The bytes of the value that skipped rows read as.
        std::span<const std::byte> fill{};
    };

    Column(ChunkPipeline& pipeline, std::filesystem::path file, h5::Group& group, const std::string& name,
           const Format& format);

    /// Takes whole rows.
    void append(std::span<const std::byte> bytes);
    /// Leaves a row unwritten. Only for a column with one row in each chunk.
    void skip_row() { ++rows_; }
    /// Makes every row so far visible to readers, including those of the unfinished chunk.
    void flush();

    [[nodiscard]] std::uint64_t rows() const { return rows_; }

private:
    void submit_chunk(Lease chunk);
    void flush_plain();
    // On the pipeline's thread.
    void write_chunk(std::uint64_t first_row, std::span<const std::byte> packed);
    void extend_to(std::uint64_t rows);

    ChunkPipeline& pipeline_;
    std::filesystem::path file_;
    HighFive::DataType type_;
    h5::Shape shape_;
    std::size_t element_bytes_;
    std::size_t row_bytes_;
    std::size_t rows_per_chunk_;
    h5::DataSet dataset_;
    BufferPool pool_;
    Lease open_chunk_;
    std::uint64_t rows_ = 0;
    std::uint64_t flushed_rows_ = 0;
    /// The first row and the stored size of the chunk that was written last.
    std::pair<std::uint64_t, std::size_t> last_written_{0, 0};
};

}  // namespace fccd
