#include <algorithm>

#include "processing/core/vectorised.h"
#include "processing/io/output_folder.h"
#include "processing/io/store/pyramid_plan.h"
#include "processing/io/store/zarr_names.h"

namespace fccd {
namespace {

/// Adds a row to `sums`, in pairs if they are half as many. A voxel with no partner stands in for that
/// itself.
FCCD_VECTORISED void add_row(std::span<const float> row, std::span<float> sums) {
    if (sums.size() == row.size()) {
        for (std::size_t x = 0; x < row.size(); ++x) {
            sums[x] += row[x] + row[x];
        }
        return;
    }
    for (std::size_t x = 0; x < row.size() / 2; ++x) {
        sums[x] += row[2 * x] + row[2 * x + 1];
    }
    if (row.size() % 2 != 0) {
        sums.back() += row.back() + row.back();
    }
}

/// From the stored values, so that each level is exactly the mean of what a reader finds in the last.
Voxels shrunk(const VoxelView& voxels, const Index3& factors) {
    Voxels result{voxels.type, voxels.box.cells(factors)};
    const VoxelSpan target = result.span();
    std::vector<float> row(voxels.box.size(2));
    std::vector<float> sums(result.box.size(2));
    Box3 rows = result.box;
    rows.high[2] = rows.low[2] + 1;
    rows.for_each([&](const Index3& place) {
        const Box3 from = Box3::of_cell(place, factors) & voxels.box;
        std::ranges::fill(sums, 0);
        for (std::ptrdiff_t i = 0; i < from.size(0) * from.size(1); ++i) {
            convert_samples(voxels.type,
                            voxels.row(from.low[0] + i / from.size(1), from.low[1] + i % from.size(1)), row);
            add_row(row, sums);
        }
        const float share = 0.5F / static_cast<float>(from.size(0) * from.size(1));
        std::ranges::transform(sums, sums.begin(), [share](float sum) { return sum * share; });
        store_samples(sums, voxels.type, target.row(place[0], place[1]));
    });
    return result;
}

void append_piece(const ChunkId& id, const VoxelView& piece, Buffer& result) {
    const PyramidPlan::Header header{id, piece.box, piece.box.voxels() * piece.sample_stride};
    result.append(bytes_of(header));
    result.resize(result.size() + header.bytes);
    copy_voxels(piece, {result.bytes().last(header.bytes).data(), piece.type, piece.box});
}

}  // namespace

void PyramidPlan::encode(const ChunkId& id, const Image& pixels, Buffer& result) const {
    if (std::pair{pixels.columns, pixels.rows} != size_of(id)) {
        throw std::length_error{"the pixels do not fit their chunk"};
    }
    const Box3 box = levels.at(id.level).box_of(id.place) & levels[id.level].box();
    const Voxels stored{layout.type, {std::as_bytes(std::span{pixels.values}).data(), SampleType::f32, box}};
    encode_block({id.level, id.place.t, id.place.c}, stored.view(), result);
}

void PyramidPlan::encode_samples(const ChunkId& id, std::span<const std::byte> samples,
                                 Buffer& result) const {
    const Level& level = levels.at(id.level);
    encode_block({id.level, id.place.t, id.place.c},
                 VoxelView{samples.data(), layout.type, level.box_of(id.place)}.part(level.box()), result);
}

void PyramidPlan::encode_block(StackId stack, VoxelView block, Buffer& result) const {
    for (Voxels smaller; !block.box.empty(); block = smaller.view(), ++stack.level) {
        smaller = encode_one_level(stack, block, result);
    }
}

Voxels PyramidPlan::encode_one_level(const StackId& stack, const VoxelView& block, Buffer& result) const {
    const Level& level = levels.at(stack.level);
    const Box3 chunks = block.box.cells(level.chunk.zyx());
    bool whole = true;
    chunks.for_each([&](const Index3& place) {
        const Box3 box = Box3::of_cell(place, level.chunk.zyx()) & level.box();
        whole = whole && (box & block.box) == box;
    });
    chunks.for_each([&](const Index3& place) {
        const ChunkId id{stack.level, Extent::of(stack.t, stack.c, place)};
        const VoxelView part = block.part(level.box_of(id.place));
        whole ? append_chunk(id, part, result) : append_piece(id, part, result);
    });
    return whole && stack.level + 1 < levels.size() ? shrunk(block, factors_after(stack.level)) : Voxels{};
}

Index3 PyramidPlan::factors_after(std::size_t level) const {
    const Level& next = levels[std::min(level + 1, levels.size() - 1)];
    return per_axis(
        [&](auto i) { return static_cast<std::ptrdiff_t>(next.scale[i] / levels[level].scale[i]); });
}

void PyramidPlan::append_chunk(const ChunkId& id, const VoxelView& voxels, Buffer& result) const {
    VoxelView whole{voxels.data, layout.type, levels[id.level].box_of(id.place)};
    const std::size_t bytes = whole.box.voxels() * whole.sample_stride;
    if (voxels.box != whole.box || voxels.row_stride != whole.row_stride ||
        voxels.plane_stride != whole.plane_stride) {
        thread_local std::vector<std::byte> stored;
        stored.resize(bytes);
        if (voxels.box != whole.box) {
            std::ranges::fill(stored, std::byte{});
        }
        copy_voxels(voxels, {stored.data(), whole.type, whole.box});
        whole.data = stored.data();
    }
    const std::size_t start = result.size() + sizeof(Header);
    result.resize(start);
    pack(codec, {whole.data, bytes}, result, options.volume);
    // The writer takes the display's limits from the last level.
    const Header header{
        id, {}, result.size() - start, !shared_folder.empty() && id.level + 1 < levels.size()};
    if (header.stored) {
        OutputFolder::write_in(shared_folder, zarr::chunk_name(layout.shape, id, options.zarr_version_3),
                               result.bytes().subspan(start));
        result.resize(start);
    }
    std::ranges::copy(bytes_of(header), result.bytes().subspan(start - sizeof(Header)).begin());
}

}  // namespace fccd
