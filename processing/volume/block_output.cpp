#include "processing/volume/block_output.h"

#include "processing/volume/recipe.h"

namespace fccd::volume {
namespace {

/// Adds the tasks that turn blocks into the chunks of a pyramid, and hands those to the leader's `writer`.
///
/// A block is seldom large enough to fill chunks of the second level. Were the writer to finish those, it
/// would have a seventh of all the encoding to itself, so groups of blocks do it on any rank.
class Encoder {
public:
    /// The `writer` is null on the other ranks.
    Encoder(const PyramidPlan& output, const BlockGrid& grid, PyramidWriter* writer)
        : output_{output}, grid_{grid}, groups_{grid.coarser(blocks_in_a_group())}, writer_{writer} {}

    void add_tasks(TaskGraph& graph, Tasks<Block> blocks) {
        const auto encoded = graph.map(blocks, std::bind_front(&Encoder::encode_block, this));
        const auto groups = graph.regroup(
            graph.map(encoded, [](std::size_t /*block*/, const Encoded& both) { return both.smaller; }),
            blocks.count / grid_.count() * groups_.count(),
            [this](std::size_t group) {
                return grid_.touching(groups_.box_of(group), group / groups_.count());
            },
            [this](std::size_t block) {
                return groups_.touching(grid_.box_of(block), block / grid_.count()).at(0);
            },
            std::bind_front(&Encoder::encode_group, this));
        const auto write = [this](std::size_t /*number*/, const SharedBytes& bytes) {
            writer_->consume(bytes);
        };
        graph.gather(
            graph.map(encoded, [](std::size_t /*block*/, const Encoded& both) { return both.bytes; }), write);
        graph.gather(groups, write);
    }

private:
    struct Encoded {
        SharedBytes bytes;
        /// The block in the second level.
        Voxels smaller;

        auto fields(this auto& self) { return std::tie(self.bytes, self.smaller); }
    };

    [[nodiscard]] Index3 blocks_in_a_group() const {
        const Index3 factors = output_.factors_after(0);
        const Index3 chunk = output_.levels.front().chunk.zyx();
        return per_axis(
            [&](auto i) { return grid_.block()[i] % (factors[i] * chunk[i]) == 0 ? 1 : factors[i]; });
    }

    [[nodiscard]] StackId stack_id(std::size_t level, std::size_t stack) const {
        return numbered_stack(level, output_.layout.shape.c, stack);
    }

    Encoded encode_block(std::size_t number, const Block& block) {
        const Voxels& voxels = block.voxels;
        if (voxels.box.empty()) {
            return {};
        }
        const Voxels stored =
            voxels.type == output_.layout.type ? voxels : Voxels{output_.layout.type, voxels.view()};
        Voxels smaller =
            output_.encode_one_level(stack_id(0, number / grid_.count()), stored.view(), buffer_);
        return {take_for_the_leader(), std::move(smaller)};
    }

    SharedBytes encode_group(std::size_t number, std::span<const Voxels* const> parts) {
        const Box3 box =
            (groups_.box_of(number) & output_.levels.front().box()).cells(output_.factors_after(0));
        if (output_.levels.size() == 1 || box.empty()) {
            return {};
        }
        Voxels whole = *parts.front();
        if (whole.box != box) {
            whole = {output_.layout.type, box};
            for (const Voxels* part : parts) {
                copy_voxels(part->view(), whole.span());
            }
        }
        output_.encode_block(stack_id(1, number / groups_.count()), whole.view(), buffer_);
        return take_for_the_leader();
    }

    /// Empties the buffer. The leader needs no copy.
    SharedBytes take_for_the_leader() {
        SharedBytes bytes;
        if (writer_ != nullptr) {
            writer_->consume(buffer_.bytes());
        } else {
            bytes.resize(buffer_.size());
            std::ranges::copy(buffer_.bytes(), bytes.begin());
        }
        buffer_.clear();
        return bytes;
    }

    const PyramidPlan& output_;
    const BlockGrid& grid_;
    BlockGrid groups_;
    PyramidWriter* writer_;
    Buffer buffer_;
};

}  // namespace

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
            const std::string name = writer.emplace(output, plan.waiting_bytes / 8).shared_folder();
            std::ranges::copy(std::as_bytes(std::span{name}), std::back_inserter(folder));
        }
    });
    share(team, folder);
    output.shared_folder = std::string_view{view_as<const char>(std::span{folder})};

    Encoder encoder{output, plan.grid, writer ? &*writer : nullptr};
    encoder.add_tasks(graph, blocks);
    graph.waiting_bytes = plan.waiting_bytes / 8 * 7;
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
