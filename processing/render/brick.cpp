#include "processing/render/brick.h"

#include <limits>

#include "processing/core/buffer.h"

namespace fccd::render {
namespace {

template <typename Voxel>
float greatest_of(const Voxels& voxels) {
    Voxel most = std::numeric_limits<Voxel>::lowest();
    for (const Voxel voxel : view_as<const Voxel>(std::span{voxels.bytes})) {
        most = voxel > most ? voxel : most;
    }
    return most;
}

}  // namespace

SampleType Brick::type_for(SampleType stored) {
    return stored == SampleType::u8 || stored == SampleType::u16 ? SampleType::u16 : SampleType::f32;
}

Box3 Brick::with_halo(const Box3& box) {
    return {box.low, box.moved({1, 1, 1}).high};
}

Block::Block(const Box3& box, const VoxelView& voxels) : box_{box} {
    const SampleType type = Brick::type_for(voxels.type);
    cells().for_each([&](const Index3& place) {
        const Box3 own = Box3::of_cell(place, Brick::sides) & box;
        const Voxels held{type, Brick::with_halo(own)};
        copy_voxels(voxels, held.span());
        repeat_edges(held.span(), voxels.box);
        bricks_.push_back(
            {own, held,
             type == SampleType::u16 ? greatest_of<std::uint16_t>(held) : greatest_of<float>(held)});
    });
}

std::size_t Block::bytes_for(const Box3& box, SampleType stored) {
    const Box3 cells = box.cells(Brick::sides);
    return Box3{box.low, box.moved(cells.sizes()).high}.voxels() * sample_bytes(Brick::type_for(stored));
}

const Brick& Block::brick_at(const Index3& cell) const {
    const Box3 all = cells();
    return bricks_[((cell[0] - all.low[0]) * all.size(1) + cell[1] - all.low[1]) * all.size(2) + cell[2] -
                   all.low[2]];
}

}  // namespace fccd::render
