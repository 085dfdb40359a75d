#include "processing/io/store/pyramid_plan.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/output_file.h"
#include "processing/io/output_folder.h"
#include "processing/io/store/chunk_source.h"

namespace fccd {
namespace {

/// The axes that the next level halves, so that its voxels are nearer to cubes.
std::array<bool, 3> finest_axes(const Level& level, std::array<double, 3> voxel_um) {
    const double known = std::max(voxel_um[1], voxel_um[2]);
    const auto length = per_axis([&](auto i) {
        return level.shape.zyx()[i] == 1
                   ? INFINITY
                   : level.scale[i] * (known > 0 && voxel_um[i] > 0 ? voxel_um[i] / known : 1);
    });
    return per_axis([&](auto i) {
        return level.shape.zyx()[i] > 1 && length[i] <= std::numbers::sqrt2 * std::ranges::min(length);
    });
}

}  // namespace

std::size_t memory_limit_bytes(const Settings& settings) {
    const std::string text = lower_case(trim(settings.text("memory")));
    for (const auto& [unit, bytes] : {std::pair{"mib", 0x1p20},
                                      {"gib", 0x1p30},
                                      {"tib", 0x1p40},
                                      {"mb", 1e6},
                                      {"gb", 1e9},
                                      {"tb", 1e12},
                                      {"m", 0x1p20},
                                      {"g", 0x1p30}}) {
        const double size = text.ends_with(unit)
                                ? bytes * parse_number<double>(text.substr(0, text.rfind(unit))).value_or(0)
                                : 0;
        if (size >= 1 && size < 1e18) {
            return static_cast<std::size_t>(size);
        }
    }
    throw InputError{"--memory must be a size with its unit, such as 512MiB or 4GB, not '{}'",
                     settings.text("memory")};
}

OutputOptions OutputOptions::from(const Settings& settings) {
    return {settings.required("out"), settings.flag("overwrite"), settings.text("zarr_version") == "0.5",
            settings.text("compression") != "none", settings.count("chunk")};
}

bool OutputOptions::is_zarr() const {
    const std::string ending =
        lower_case((path.has_filename() ? path : path.parent_path()).extension().string());
    if (ending != ".zarr" && ending != ".tif" && ending != ".tiff") {
        throw InputError{"the name {} does not say the format. End it in .ome.zarr or .ome.tif",
                         path.string()};
    }
    return ending == ".zarr";
}

void OutputOptions::check_name() const {
    if (!is_zarr()) {
        OutputFile::check_name(path, overwrite);
        return;
    }
    OutputFolder::check_name(path, overwrite, is_in_zarr);
}

bool OutputOptions::is_in_zarr(const std::filesystem::path& file) {
    return fccd::is_zarr(file.parent_path());
}

PyramidPlan::PyramidPlan(ImageLayout image, OutputOptions output)
    : layout{std::move(image)}, options{std::move(output)} {
    const std::size_t side = options.chunk_side;
    if (side == 0 || side % 16 != 0) {
        throw InputError{"a chunk's side must be a multiple of 16, not {}", side};
    }
    if (const bool zarr = options.is_zarr(); options.compressed) {
        codec = zarr ? Codec::zstd : Codec::zlib;
    }
    if (!options.is_zarr() && (layout.type == SampleType::u64 || layout.type == SampleType::i64)) {
        throw InputError{"OME-TIFF has no 64-bit integers. End --out in .ome.zarr"};
    }
    const bool deep = options.volume && options.is_zarr();
    Level level{layout.shape, {1, 1, deep ? std::min(side, layout.shape.z) : 1, side, side}};
    check_level(level, layout.type, options.path.string());
    while (options.volume && 4 * level.chunk.samples() <= side * side * (deep ? side : side / 4) &&
           level.chunk.x < std::max(layout.shape.x, layout.shape.y)) {
        level.chunk.y = level.chunk.x *= 2;
    }
    for (levels.push_back(level); level.grid().x * level.grid().y * (deep ? level.grid().z : 1) > 1;
         levels.push_back(level)) {
        const auto halved = deep ? finest_axes(level, layout.voxel_um) : std::array{false, true, true};
        const Index3 factors = per_axis([&](auto i) { return halved[i] ? 2L : 1L; });
        level.shape = Extent::of(level.shape.t, level.shape.c, level.box().cells(factors).high);
        level.scale = per_axis([&](auto i) { return level.scale[i] * static_cast<double>(factors[i]); });
        level.chunk.z = std::min(level.chunk.z, level.shape.z);
    }
}

std::pair<std::size_t, std::size_t> PyramidPlan::size_of(const ChunkId& id) const {
    const auto& [shape, chunk, scale] = levels.at(id.level);
    return {std::min(chunk.x, shape.x - id.place.x * chunk.x),
            std::min(chunk.y, shape.y - id.place.y * chunk.y)};
}

std::size_t PyramidPlan::writer_bytes() const {
    std::size_t chunks = 4;
    for (std::size_t level = 1; level < levels.size(); ++level) {
        chunks += levels[level].grid().x;
    }
    return chunks * levels.front().chunk.samples() * sample_bytes(layout.type);
}

}  // namespace fccd
