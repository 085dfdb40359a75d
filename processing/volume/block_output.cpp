#include "processing/volume/block_output.h"

#include "processing/volume/recipe.h"

namespace fccd::volume {

OutputOptions output_options(const Settings& settings, bool writes) {
    OutputOptions options = OutputOptions::from(settings);
    options.volume = true;
    options.compressed = settings.text("compression") == "auto" ? options.is_zarr() : options.compressed;
    std::ignore = PyramidPlan{{}, options};
    std::ignore = memory_limit_bytes(settings);
    if (writes) {
        options.check_name();
    }
    return options;
}

BlockPlan plan_for_output(BlockNeeds needs, const PyramidPlan& output, const Settings& settings,
                          const Team& team) {
    needs.unit = output.levels.front().chunk.zyx();
    needs.sample_bytes = std::max(needs.sample_bytes, sample_bytes(output.layout.type));
    needs.ranks = team.size();
    needs.memory_bytes = std::max(memory_limit_bytes(settings), program_bytes) - program_bytes;
    if (!settings.text("block").empty()) {
        needs.wanted = parse_whole_axes("block", settings.text("block"), 65536);
    }
    BlockPlan plan = plan_blocks(needs);
    // A TIFF's blocks all go to the leader, and a longer run would let more of them queue.
    plan.run = output.options.is_zarr() ? plan.run : 1;
    return plan;
}

Written write_blocks(Team& team, std::string_view doing, TaskGraph& graph, Tasks<Block> blocks,
                     const BlockPlan& plan, PyramidPlan output) {
    std::optional<PyramidWriter> writer;
    std::vector<std::byte> folder;
    team.together([&] {
        if (team.leads()) {
            const std::string name = writer.emplace(output, plan.waiting_bytes / 4).shared_folder();
            std::ranges::copy(std::as_bytes(std::span{name}), std::back_inserter(folder));
        }
    });
    share(team, folder);
    output.shared_folder = std::string_view{view_as<const char>(std::span{folder})};

    Buffer buffer;
    const auto encoded = graph.map(blocks, [&](std::size_t number, const Block& block) {
        const Voxels& voxels = block.voxels;
        const std::size_t stack = number / plan.grid.count();
        SharedBytes bytes;
        if (!voxels.box.empty()) {
            const Voxels stored =
                voxels.type == output.layout.type ? voxels : Voxels{output.layout.type, voxels.view()};
            buffer.clear();
            output.encode_block({0, stack / output.layout.shape.c, stack % output.layout.shape.c},
                                stored.view(), buffer);
            if (writer) {
                writer->consume(buffer.bytes());
            } else {
                bytes.resize(buffer.size());
                std::ranges::copy(buffer.bytes(), bytes.begin());
            }
        }
        return bytes;
    });
    graph.gather(encoded,
                 [&](std::size_t /*number*/, const SharedBytes& bytes) { writer.value().consume(bytes); });
    graph.waiting_bytes = plan.waiting_bytes / 4 * 3;
    graph.spill_folder = output.options.folder();
    team.run(doing, graph);
    team.together([&] {
        if (writer) {
            writer->finish();
        }
    });
    return {output.layout, output.levels.size(), plan.grid.block(), writer ? writer->stored_bytes() : 0};
}

}  // namespace fccd::volume
