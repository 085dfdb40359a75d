#include "processing/volume/fusion.h"

#include "processing/mosaic/blend.h"

namespace fccd::volume {
namespace {

Voxels fuse_block(TileVolumes& tiles, std::span<const Index3> places, const StackId& stack, const Box3& box,
                  mosaic::Blend blend) {
    using enum SampleType;
    const SampleType type = tiles.set().layout.type;
    std::vector<std::pair<std::size_t, Voxels>> parts;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (const Box3 part = box.moved(negated(places[i])) & tiles.box(i); !part.empty()) {
            parts.emplace_back(
                i, tiles.store(i).read(stack, part, type == u8 || type == u16 || type == i16 ? type : f32));
        }
    }
    Voxels result{type, box};
    mosaic::Canvas canvas{blend};
    for (Box3 plane = box; plane.low[0] < box.high[0]; ++plane.low[0]) {
        plane.high[0] = plane.low[0] + 1;
        canvas.start(flat(box));
        for (const auto& [i, voxels] : parts) {
            if (const VoxelView own = voxels.view().part(plane.moved(negated(places[i]))); !own.box.empty()) {
                const std::span samples{own.data, static_cast<std::size_t>(own.plane_stride)};
                const mosaic::Vector position{static_cast<double>(places[i][2]),
                                              static_cast<double>(places[i][1]),
                                              static_cast<double>(-own.box.low[0])};
                canvas.add({samples, own.type, flat(tiles.box(i)), nullptr, flat(own.box)}, position,
                           tiles.box(i).size(0));
            }
        }
        copy_voxels({std::as_bytes(std::span{canvas.values()}).data(), f32, plane}, result.span());
    }
    return result;
}

}  // namespace

ImageLayout fused_layout(const TileVolumes& tiles, std::span<const Index3> places) {
    constexpr double most_emptiness = 10'000;
    Index3 size{};
    double covered = 0;
    for (std::size_t tile = 0; tile < places.size(); ++tile) {
        size = per_axis([&](auto i) { return std::max(size[i], places[tile][i] + tiles.box(tile).size(i)); });
        covered += static_cast<double>(tiles.box(tile).voxels());
    }
    if (std::ranges::fold_left(size, 1.0, std::multiplies<double>{}) > most_emptiness * covered) {
        throw InputError{
            "{} tiles would be lost in {} planes of {}x{} voxels. Check the unit of the positions",
            places.size(), size[0], size[2], size[1]};
    }
    ImageLayout layout = tiles.set().layout;
    layout.shape = Extent::of(layout.shape.t, layout.shape.c, size);
    layout.notes.clear();
    return layout;
}

Written fuse(Team& team, const Settings& settings, TileVolumes& tiles, std::span<const Index3> places,
             const PyramidPlan& output) {
    const Extent& shape = output.layout.shape;
    const Box3 all = output.levels.front().box();
    BlockPlan plan =
        plan_for_output({.box = all,
                         .chain = {},
                         .sample_bytes = std::max<std::size_t>(sample_bytes(output.layout.type), 4),
                         .input_chunk = tiles.chunk(),
                         .input_sample_bytes = sample_bytes(output.layout.type)},
                        output, settings, team);
    // No block waits for a halo, so half of that share is free.
    plan.waiting_bytes /= 2;
    tiles.set_cache_bytes(plan.cache_bytes + plan.waiting_bytes);
    const mosaic::Blend blend = mosaic::blend_named(settings.text("blend"));
    const auto make = [&](std::size_t number) {
        const std::size_t stack = number / plan.grid.count();
        return Block{fuse_block(tiles, places, numbered_stack(0, shape.c, stack),
                                plan.grid.box_of(number) & all, blend),
                     {}};
    };
    TaskGraph graph;
    return write_blocks(team, "fusing", graph,
                        graph.source(shape.t * shape.c * plan.grid.count(), make, plan.run), plan, output);
}

}  // namespace fccd::volume
