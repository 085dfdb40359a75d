#include "processing/volume/chain_graph.h"

namespace fccd::volume {
namespace {

/// One pass, with the part of the volume that it has to make.
struct Sweep {
    const Pass& pass;
    const BlockGrid& grid;
    SampleType given;
    Box3 made;

    [[nodiscard]] Box3 output_box(std::size_t block) const { return grid.box_of(block) & made; }
    [[nodiscard]] Box3 input_box(std::size_t block) const {
        return output_box(block).empty() ? Box3{} : output_box(block).grown(pass.reach());
    }

    /// `fill` makes the block's input, halo and all.
    [[nodiscard]] Block run(std::size_t block, const Block* last, const auto& fill) const {
        if (output_box(block).empty()) {
            return {};
        }
        const bool as_it_is =
            last != nullptr && last->voxels.box == input_box(block) && pass.input_type(given) == given;
        const Voxels padded = as_it_is ? last->voxels : Voxels{pass.input_type(given), input_box(block)};
        if (!as_it_is) {
            fill(padded.span());
        }
        Block result{{pass.output_type(given), output_box(block)},
                     last != nullptr ? last->kept : std::vector<Voxels>{}};
        result.kept.push_back(last != nullptr ? last->voxels : padded);
        pass.run(padded.view(), result.voxels.span(), result.kept);
        return result;
    }
};

Tasks<Block> add_exchange(TaskGraph& graph, Tasks<Block> blocks, const Sweep& sweep, const Box3& volume) {
    return graph.exchange(
        blocks, [sweep](std::size_t block) { return sweep.grid.neighbours(block, sweep.pass.reach()); },
        [sweep](std::size_t /*from*/, std::size_t to, const Block& block) {
            return Voxels{block.voxels.type, block.voxels.view().part(sweep.input_box(to))};
        },
        [sweep, volume](std::size_t block, const Block& own, std::span<const Halo<Voxels>> halos) {
            return sweep.run(block, &own, [&](const VoxelSpan& padded) {
                copy_voxels(own.voxels.view(), padded);
                for (const Halo<Voxels>& halo : halos) {
                    copy_voxels(halo.value.view(), padded);
                }
                repeat_edges(padded, volume);
            });
        });
}

}  // namespace

Box3 ChainInput::needed_by(const Chain& chain, std::size_t first) const {
    Box3 box{{}, region_size};
    for (const auto& pass : std::span{chain}.subspan(first)) {
        box = box.grown(pass->reach()) & volume;
    }
    return box;
}

Tasks<Block> add_chain(TaskGraph& graph, const ChainInput& input, const Chain& chain, const BlockPlan& plan) {
    const BlockGrid& grid = plan.grid;
    const auto sweep_of = [&](std::size_t pass) {
        return Sweep{
            *chain[pass], grid,
            output_type({chain.begin(), chain.begin() + static_cast<std::ptrdiff_t>(pass)}, input.type),
            input.needed_by(chain, pass + 1)};
    };
    const auto first = input.reads_any_box && !chain.empty() ? std::optional{sweep_of(0)} : std::nullopt;
    const auto read = [&input, &grid, first, needed = input.needed_by(chain)](std::size_t block) {
        const auto fill = std::bind_front(std::cref(input.read), block / grid.count());
        if (first) {
            return first->run(block, nullptr, fill);
        }
        const Voxels voxels{input.type, grid.box_of(block) & needed};
        fill(voxels.span());
        return Block{voxels, {}};
    };
    Tasks<Block> blocks = graph.source(input.stacks * grid.count(), read, plan.run);
    for (std::size_t pass = first ? 1 : 0; pass < chain.size(); ++pass) {
        blocks = add_exchange(graph, blocks, sweep_of(pass), input.volume);
    }
    return blocks;
}

std::size_t widest_sample_bytes(const Chain& chain, SampleType type) {
    std::size_t widest = sample_bytes(type);
    for (const auto& pass : chain) {
        widest =
            std::max({widest, sample_bytes(pass->input_type(type)), sample_bytes(pass->output_type(type))});
        type = pass->output_type(type);
    }
    return widest;
}

}  // namespace fccd::volume
