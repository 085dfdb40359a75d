#include "processing/io/store/pyramid_writer.h"

#include <algorithm>
#include <cmath>

namespace fccd {

PyramidWriter::PyramidWriter(PyramidPlan plan, std::size_t waiting_bytes)
    : plan_{std::move(plan)},
      room_bytes_{waiting_bytes},
      arrived_(plan_.levels.front().grid().samples()),
      windows_(plan_.layout.shape.c, {INFINITY, -INFINITY}) {
    plan_.options.check_name();
    container_ = plan_.options.is_zarr() ? create_zarr(plan_) : create_ome_tiff(plan_);
}

void PyramidWriter::consume(std::span<const std::byte> encoded) {
    for (Buffer current; !encoded.empty(); encoded = current.bytes()) {
        Buffer more;
        while (!encoded.empty()) {
            const auto header = from_bytes<PyramidPlan::Header>(encoded);
            const auto bytes = encoded.subspan(sizeof header, header.stored ? 0 : header.bytes);
            header.piece.empty() ? take_chunk(header, bytes) : gather(header, bytes, more);
            encoded = encoded.subspan(sizeof header + bytes.size());
        }
        current = std::move(more);
    }
}

void PyramidWriter::take_chunk(const PyramidPlan::Header& header, std::span<const std::byte> packed) {
    const ChunkId& id = header.id;
    if (id.level == 0) {
        auto&& seen = arrived_.at(plan_.levels.front().grid().offset_of(id.place));
        if (seen) {
            throw std::logic_error{"a chunk was written twice"};
        }
        seen = true;
        ++arrivals_;
    }
    if (!header.stored) {
        container_->put(id, packed);
    }
    stored_bytes_ += header.bytes;
    if (id.level + 1 == plan_.levels.size() && plan_.options.is_zarr()) {
        widen_window(id, packed);
    }
}

void PyramidWriter::gather(const PyramidPlan::Header& header, std::span<const std::byte> samples,
                           Buffer& more) {
    const ChunkId& id = header.id;
    const Level& level = plan_.levels[id.level];
    const Box3 box = level.box_of(id.place) & level.box();
    Gathering& chunk = gathering_[id];
    chunk.voxels += header.piece.voxels();
    if (chunk.voxels < box.voxels()) {
        if (samples.size() <= room_bytes_) {
            room_bytes_ -= samples.size();
            chunk.pieces.push_back({header.piece, {samples.begin(), samples.end()}, {}});
        } else {
            SpillFile& spill = spill_ ? *spill_ : spill_.emplace(plan_.options.folder());
            chunk.pieces.push_back({header.piece, {}, spill.put(samples)});
        }
        return;
    }
    const Voxels whole{plan_.layout.type, box};
    copy_voxels({samples.data(), whole.type, header.piece}, whole.span());
    Buffer spilled;
    for (const Piece& piece : chunk.pieces) {
        if (spill_ && piece.samples.empty()) {
            spill_->take(piece.place, spilled);
        }
        copy_voxels(
            {piece.samples.empty() ? spilled.bytes().data() : piece.samples.data(), whole.type, piece.box},
            whole.span());
        room_bytes_ += piece.samples.size();
    }
    gathering_.erase(id);
    plan_.encode_block({id.level, id.place.t, id.place.c}, whole.view(), more);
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
