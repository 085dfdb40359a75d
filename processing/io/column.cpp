#include "processing/io/column.h"

#include <algorithm>
#include <numeric>

#include "processing/io/blosc_filter.h"

namespace fccd {
namespace {

constexpr std::size_t plain_rows_per_chunk = 1024;

h5::Shape with_rows(std::size_t rows, h5::Shape row) {
    row.insert(row.begin(), rows);
    return row;
}

}  // namespace

Column::Column(ChunkPipeline& pipeline, std::filesystem::path file, h5::Group& group, const std::string& name,
               const Format& format)
    : pipeline_{pipeline},
      file_{std::move(file)},
      type_{format.type},
      shape_{with_rows(0, format.row)},
      element_bytes_{type_.getSize()},
      row_bytes_{std::reduce(format.row.begin(), format.row.end(), element_bytes_, std::multiplies{})},
      rows_per_chunk_{format.rows_per_chunk},
      dataset_{h5::create_dataset(
          group, name, type_,
          {.shape = shape_,
           .chunk = with_rows(rows_per_chunk_ > 0 ? rows_per_chunk_ : plain_rows_per_chunk, format.row),
           .growing = true,
           .compressed = rows_per_chunk_ > 0,
           .fill = format.fill})},
      open_chunk_{pool_.acquire()} {}

void Column::append(std::span<const std::byte> bytes) {
    const std::size_t chunk_bytes = rows_per_chunk_ > 0 ? rows_per_chunk_ * row_bytes_ : SIZE_MAX;
    while (!bytes.empty()) {
        const auto piece = bytes.first(std::min(bytes.size(), chunk_bytes - open_chunk_->size()));
        open_chunk_->append(piece);
        rows_ += piece.size() / row_bytes_;
        bytes = bytes.subspan(piece.size());
        if (open_chunk_->size() == chunk_bytes) {
            submit_chunk(std::exchange(open_chunk_, pool_.acquire()));
        }
    }
}

void Column::flush() {
    if (rows_ == flushed_rows_) {
        return;
    }
    if (rows_per_chunk_ == 0) {
        flush_plain();
    } else if (const std::size_t filled = open_chunk_->size(); filled > 0) {
        Lease padded = pool_.acquire();
        padded->resize(rows_per_chunk_ * row_bytes_);
        std::ranges::copy(open_chunk_->bytes(), padded->bytes().begin());
        std::ranges::fill(padded->bytes().subspan(filled), std::byte{});
        submit_chunk(std::move(padded));
    }
    pipeline_.submit([this, rows = rows_] {
        h5::writing(file_, [&] {
            extend_to(rows);
            dataset_.flush();
        });
    });
    flushed_rows_ = rows_;
}

void Column::flush_plain() {
    const auto pending = open_chunk_->bytes();
    pipeline_.submit(
        [this, first = flushed_rows_, rows = rows_, bytes = std::vector(pending.begin(), pending.end())] {
            h5::writing(file_, [&] {
                extend_to(rows);
                h5::Shape offset(shape_.size());
                h5::Shape count = shape_;
                offset[0] = first;
                count[0] = rows - first;
                dataset_.select(offset, count).write_raw(bytes.data(), type_);
            });
        });
    open_chunk_->clear();
}

void Column::submit_chunk(Lease chunk) {
    pipeline_.submit(std::move(chunk), element_bytes_,
                     [this, rows = rows_](std::span<const std::byte> packed) {
                         h5::writing(file_, [&] {
                             extend_to(rows);
                             write_chunk((rows - 1) / rows_per_chunk_ * rows_per_chunk_, packed);
                         });
                     });
}

void Column::write_chunk(std::uint64_t first_row, std::span<const std::byte> packed) {
    // HDF5 moves a rewritten chunk only if its size has changed. One rewritten in place could be read, or
    // be left by a kill, half old and half new; so that one is stored uncompressed, which changes its size.
    Buffer plain;
    const bool same_size = last_written_ == std::pair{first_row, packed.size()};
    if (same_size) {
        blosc_filter::decompress(packed, plain);
        packed = plain.bytes();
    }
    const std::array<hsize_t, H5S_MAX_RANK> offset{first_row};
    const std::uint32_t filters_skipped = same_size ? 1 : 0;
    h5::check(H5Dwrite_chunk(dataset_.getId(), H5P_DEFAULT, filters_skipped, offset.data(), packed.size(),
                             packed.data()));
    last_written_ = {first_row, packed.size()};
}

void Column::extend_to(std::uint64_t rows) {
    if (std::exchange(shape_[0], rows) != rows) {
        dataset_.resize(shape_);
    }
}

}  // namespace fccd
