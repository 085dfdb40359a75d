#include "tools/commands/volume/commands.h"

#include "processing/core/stopwatch.h"
#include "processing/io/store/zarr_names.h"
#include "processing/volume/alignment.h"
#include "processing/volume/filtering.h"
#include "processing/volume/recipe.h"
#include "tools/commands/engine_team.h"

namespace fccd {
namespace {

Summary summarise(const volume::Written& written) {
    const ImageLayout& layout = written.layout;
    Summary summary;
    summary.add("columns", layout.shape.x);
    summary.add("rows", layout.shape.y);
    summary.add("planes", layout.shape.z);
    summary.add("channels", layout.shape.c);
    summary.add("times", layout.shape.t);
    summary.add("type", std::string{zarr::type_names.at(std::to_underlying(layout.type))});
    summary.add("voxel_um", volume::format_axes(layout.voxel_um));
    if (written.levels > 0) {
        summary.add("levels", written.levels);
        summary.add("block", volume::format_axes(written.block));
        summary.add("stored_bytes", written.stored_bytes);
    }
    return summary;
}

Summary run_writing(const Invocation& call, const std::function<volume::Written(Team&)>& job) {
    const Stopwatch watch;
    EngineTeam team{call};
    Summary summary = summarise(job(team));
    summary.add("seconds", watch.seconds());
    return team.leads() ? summary : Summary{};
}

Summary run_convert(const Invocation& call) {
    return run_writing(call,
                       [&](Team& team) { return volume::convert_volume(team, call.settings, call.input); });
}

Summary run_align(const Invocation& call) {
    const Stopwatch watch;
    EngineTeam team{call};
    const volume::Alignment result = volume::align_volumes(team, call.settings, call.input);
    if (!team.leads()) {
        return {};
    }
    const auto predicted =
        static_cast<std::size_t>(std::ranges::count(result.tiles, false, &volume::AlignedTile::measured));
    Summary summary = summarise(result.written);
    summary.add("tiles_measured", result.tiles.size() - predicted);
    summary.add("tiles_predicted", predicted);
    summary.add("pairs", result.seams.size());
    summary.add("pairs_kept",
                static_cast<std::size_t>(std::ranges::count_if(result.seams, &mosaic::Seam::kept)));
    summary.add("files", std::vector<std::string>{result.files.begin(), result.files.end()});
    summary.add("seconds", watch.seconds());
    summary.add_list("tiles", [tiles = result.tiles](const auto& emit) {
        for (const auto& [file, at, measured] : tiles) {
            emit(std::format(R"({{"file":{},"x":{:.3f},"y":{:.3f},"z":{:.3f},"measured":{}}})",
                             json_string(file), at.x, at.y, at.z, measured));
        }
    });
    return summary;
}

}  // namespace

Summary run_volume_filter(const Invocation& call, const volume::Chain& extra) {
    return run_writing(
        call, [&](Team& team) { return volume::filter_volume(team, call.settings, call.input, extra); });
}

std::span<const Command> volume_commands() {
    static constexpr auto table = std::to_array<Command>(
        {{"volume convert", "INPUT", run_convert,
          "Write a volume as a pyramid. INPUT is a TIFF stack, a folder of planes, an HDF5 file or an "
          "OME-Zarr image."},
         {"volume filter", "INPUT", [](const Invocation& call) { return run_volume_filter(call, {}); },
          "Filter or deconvolve a volume, or a region of one of its levels."},
         {"volume align", "LIST", run_align, "Register and fuse the stacks of a TileConfiguration.txt."}});
    return table;
}

}  // namespace fccd
