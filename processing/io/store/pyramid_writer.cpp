#include "processing/io/store/pyramid_writer.h"

#include <algorithm>
#include <cmath>

namespace fccd {

PyramidWriter::PyramidWriter(PyramidPlan plan)
    : plan_{std::move(plan)},
      arrived_(plan_.levels.front().grid().samples()),
      windows_(plan_.layout.shape.c, {INFINITY, -INFINITY}) {
    plan_.options.check_name();
    container_ = plan_.options.is_zarr() ? create_zarr(plan_) : create_ome_tiff(plan_);
}

void PyramidWriter::consume(std::span<const std::byte> encoded) {
    for (Buffer current; !encoded.empty(); encoded = current.bytes()) {
        Buffer more;
        while (!encoded.empty()) {
            const auto [id, packed_bytes, half_bytes] = from_bytes<PyramidPlan::Header>(encoded);
            const auto packed = encoded.subspan(sizeof(PyramidPlan::Header), packed_bytes);
            if (id.level == 0) {
                auto&& seen = arrived_.at(plan_.levels.front().grid().offset_of(id.place));
                if (seen) {
                    throw std::logic_error{"a chunk was written twice"};
                }
                seen = true;
                ++arrivals_;
            }
            container_->put(id, packed);
            stored_bytes_ += packed_bytes;
            encoded = encoded.subspan(sizeof(PyramidPlan::Header) + packed_bytes);
            half_bytes > 0 ? gather(id, encoded.first(half_bytes), more) : widen_window(id, packed);
            encoded = encoded.subspan(half_bytes);
        }
        current = std::move(more);
    }
}

void PyramidWriter::gather(const ChunkId& id, std::span<const std::byte> half, Buffer& more) {
    const Extent& at = id.place;
    const ChunkId parent{id.level + 1, {at.t, at.c, at.z, at.y / 2, at.x / 2}};
    const auto [columns, rows] = plan_.size_of(parent);
    const std::size_t size = sample_bytes(plan_.layout.type);
    Gathering& whole = gathering_[parent];
    if (whole.samples.empty()) {
        whole = {std::vector<std::byte>(columns * rows * size), columns * rows * size};
    }
    const std::size_t half_side = plan_.options.chunk_side / 2;
    const std::size_t row_bytes = (plan_.size_of(id).first + 1) / 2 * size;
    for (std::size_t row = 0; row < half.size() / row_bytes; ++row) {
        std::ranges::copy(
            half.subspan(row * row_bytes, row_bytes),
            &whole.samples[((at.y % 2 * half_side + row) * columns + at.x % 2 * half_side) * size]);
    }
    whole.missing_bytes -= half.size();
    if (whole.missing_bytes == 0) {
        Image pixels{columns, rows, std::vector<float>(columns * rows)};
        convert_samples(plan_.layout.type, whole.samples, pixels.values);
        gathering_.erase(parent);
        plan_.encode(parent, pixels, more);
    }
}

void PyramidWriter::widen_window(const ChunkId& id, std::span<const std::byte> packed) {
    std::vector<float> values(plan_.levels.back().chunk.samples());
    read_converted(plan_.layout.type, values,
                   [&](std::span<std::byte> samples) { std::ignore = unpack(plan_.codec, packed, samples); });
    std::erase(values, 0);  // what no tile covers, and what lies outside
    const Limits own = robust_limits(values);
    Limits& window = windows_.at(id.place.c);
    window = {std::min(window.low, own.low), std::max(window.high, own.high)};
}

void PyramidWriter::finish() {
    if (arrivals_ != arrived_.size()) {
        throw Error{"{} was not finished, so nothing was written", plan_.options.path.string()};
    }
    container_->finish(windows_);
}

double PyramidWriter::progress() const {
    return static_cast<double>(arrivals_) / static_cast<double>(arrived_.size());
}

}  // namespace fccd
