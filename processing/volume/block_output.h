#pragma once

#include "processing/core/task_graph.h"
#include "processing/core/team.h"
#include "processing/io/store/pyramid_writer.h"
#include "processing/volume/chain_graph.h"

namespace fccd::volume {

/// What a job has written. Only the leader knows the bytes.
struct Written {
    ImageLayout layout;
    std::size_t levels = 0;
    Index3 block{};
    std::uint64_t stored_bytes = 0;
};

/// From the settings, for a volume. Throws InputError if they do not fit, or if this rank `writes` and the
/// name is taken.
[[nodiscard]] OutputOptions output_options(const Settings& settings, bool writes);

/// Plans the blocks within "memory", in whole chunks of the output, and as "block" says if it is given.
[[nodiscard]] BlockPlan plan_for_output(BlockNeeds needs, const PyramidPlan& output, const Settings& settings,
                                        const Team& team);

/// Runs the graph, whose `blocks` cover each stack of the output in turn, and writes them whole or not at
/// all.
Written write_blocks(Team& team, std::string_view doing, TaskGraph& graph, Tasks<Block> blocks,
                     const BlockPlan& plan, PyramidPlan output);

}  // namespace fccd::volume
