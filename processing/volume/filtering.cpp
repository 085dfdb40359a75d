#include "processing/volume/filtering.h"

#include "processing/core/lone_team.h"
#include "processing/io/output_file.h"
#include "processing/volume/recipe.h"

namespace fccd::volume {
namespace {

namespace fs = std::filesystem;
using Scale = std::array<double, 3>;

/// `stack_at` says which stack each of the input's is.
ChainInput input_from(ImageStore& store, std::size_t level, const Box3& region, std::size_t stacks,
                      const auto& stack_at) {
    return {store.levels().at(level).box().moved(negated(region.low)),
            region.sizes(),
            store.layout().type,
            stacks,
            [&store, stack_at, origin = region.low](std::size_t stack, const VoxelSpan& into) {
                store.read(stack_at(stack), into.moved(origin));
            },
            store.reads_any_box() && level == 0};
}

void filter_into(const ChainInput& input, const Chain& chain, const VoxelSpan& output, const StopFlag* stop) {
    const BlockPlan plan =
        plan_blocks({input.needed_by(chain), chain, widest_sample_bytes(chain, input.type)});
    TaskGraph graph;
    graph.gather(add_chain(graph, input, chain, plan), [target = output.moved(negated(output.box.low))](
                                                           std::size_t /*number*/, const Block& block) {
        copy_voxels(block.voxels.view(), target);
    });
    LoneTeam{stop}.run("", graph);
}

void require_within(const Box3& region, const Box3& volume) {
    if (region.empty() || (region & volume) != region) {
        throw InputError{"the region from {} to {} is empty, or not within the volume's {} voxels",
                         format_axes(region.low), format_axes(region.high), format_axes(volume.sizes())};
    }
}

SampleType stored_type(const std::string& name, SampleType input, SampleType result) {
    const std::map<std::string, SampleType> types{{"auto", result},
                                                  {"input", input},
                                                  {"uint8", SampleType::u8},
                                                  {"uint16", SampleType::u16},
                                                  {"float32", SampleType::f32}};
    return types.at(name);
}

/// One rank's part in filtering or converting a file.
class FileJob {
public:
    FileJob(const Team& team, const Settings& settings, const fs::path& path,
            const std::function<Chain(const Scale&)>& make_chain)
        : options_{output_options(settings, team.leads())},
          store_{open_volume(path, settings.text("dataset")), 0} {
        refuse_same_file(options_.path, path);
        if (std::error_code absent;
            !options_.is_zarr() && fs::equivalent(fs::absolute(options_.path).parent_path(), path, absent)) {
            throw InputError{"{} would become one of the input's planes. Choose an --out outside that folder",
                             options_.path.string()};
        }
        const std::size_t index = settings.count("level");
        if (index >= store_.levels().size()) {
            throw InputError{"--level counts from 0, and the last of {} is {}", path.string(),
                             store_.levels().size() - 1};
        }
        const Level& level = store_.levels()[index];
        layout_ = store_.layout();
        const Box3 region = level.covering(region_from(settings, layout_.shape));
        chain_ = make_chain(level.scale);
        input_ = input_from(store_, index, region, layout_.shape.t * layout_.shape.c,
                            std::bind_front(numbered_stack, index, layout_.shape.c));

        if (!settings.text("voxel").empty()) {
            layout_.voxel_um = parse_axes("voxel", settings.text("voxel"), 1e9);
        }
        layout_.voxel_um = per_axis([&](auto i) { return layout_.voxel_um[i] * level.scale[i]; });
        if (region.sizes() != layout_.shape.zyx()) {
            layout_.notes.clear();  // a mosaic's would put its tiles in the wrong places
        }
        layout_.shape = Extent::of(layout_.shape.t, layout_.shape.c, region.sizes());
        layout_.type = stored_type(settings.text("type"), input_.type, output_type(chain_, input_.type));
        plan_ = plan_for_output(
            {.box = input_.needed_by(chain_),
             .chain = chain_,
             .sample_bytes = widest_sample_bytes(chain_, input_.type),
             .input_chunk = input_.reads_any_box ? std::nullopt : std::optional{level.chunk.zyx()},
             .input_sample_bytes = sample_bytes(input_.type) * level.chunk.c * level.chunk.t},
            {layout_, options_}, settings, team);
        store_.set_cache_bytes(plan_.cache_bytes);
    }

    Written run(Team& team) const {
        TaskGraph graph;
        const Tasks<Block> blocks = add_chain(graph, input_, chain_, plan_);
        return write_blocks(team, chain_.empty() ? "converting" : "filtering", graph, blocks, plan_,
                            {layout_, options_});
    }

private:
    OutputOptions options_;
    ImageStore store_;
    ImageLayout layout_;
    Chain chain_;
    ChainInput input_{};
    BlockPlan plan_{};
};

Written run_job(Team& team, const Settings& settings, const fs::path& input,
                const std::function<Chain(const Scale&)>& make_chain) {
    std::unique_ptr<FileJob> job;
    team.together([&] { job = std::make_unique<FileJob>(team, settings, input, make_chain); });
    return job->run(team);
}

}  // namespace

Voxels filter_region(ImageStore& store, const StackId& stack, const Box3& region, const Chain& chain,
                     const StopFlag* stop) {
    require_within(region, store.levels().at(stack.level).box());
    Voxels result{output_type(chain, store.layout().type), region};
    filter_into(input_from(store, stack.level, region, 1, [stack](std::size_t /*only*/) { return stack; }),
                chain, result.span(), stop);
    return result;
}

void filter_array(const VoxelView& input, const Chain& chain, const VoxelSpan& output, const StopFlag* stop) {
    require_within(output.box, input.box);
    const VoxelView volume = input.moved(negated(output.box.low));
    const auto read = [&](std::size_t /*stack*/, const VoxelSpan& into) {
        copy_voxels(volume, into);
        repeat_edges(into, volume.box);
    };
    filter_into({volume.box, output.box.sizes(), volume.type, 1, read, true}, chain, output, stop);
}

Written filter_volume(Team& team, const Settings& settings, const fs::path& input, const Chain& extra) {
    return run_job(team, settings, input,
                   [&](const Scale& scale) { return chain_from(settings, scale, extra); });
}

Written convert_volume(Team& team, const Settings& settings, const fs::path& input) {
    return run_job(team, settings, input, [](const Scale& /*scale*/) { return Chain{}; });
}

}  // namespace fccd::volume
