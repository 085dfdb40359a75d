#include "processing/io/store/pyramid_plan.h"

#include <algorithm>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/output_file.h"
#include "processing/io/output_folder.h"
#include "processing/io/store/chunk_source.h"

namespace fccd {
namespace {

/// Where a row or a column has no partner, it stands in for that itself.
[[gnu::target_clones("avx2", "default")]] void halve(std::span<const float> upper,
                                                     std::span<const float> lower, std::span<float> half) {
    for (std::size_t x = 0; x < upper.size() / 2; ++x) {
        half[x] = ((upper[2 * x] + upper[2 * x + 1]) + (lower[2 * x] + lower[2 * x + 1])) / 4;
    }
    if (upper.size() % 2 != 0) {
        half.back() = (upper.back() + lower.back()) / 2;
    }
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
    OutputFolder::check_name(path, overwrite);
    if (std::filesystem::exists(path) && !fccd::is_zarr(path)) {
        throw InputError{"{} exists and is no Zarr image, so it is not replaced. Choose another --out",
                         path.string()};
    }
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
    levels.push_back({layout.shape, {1, 1, 1, side, side}});
    check_level(levels.front(), layout.type, options.path.string());
    for (Level level = levels.front(); std::max(level.shape.x, level.shape.y) > side;
         levels.push_back(level)) {
        level.shape.x = (level.shape.x + 1) / 2;
        level.shape.y = (level.shape.y + 1) / 2;
    }
}

std::pair<std::size_t, std::size_t> PyramidPlan::size_of(const ChunkId& id) const {
    const auto& [shape, chunk] = levels.at(id.level);
    return {std::min(chunk.x, shape.x - id.place.x * chunk.x),
            std::min(chunk.y, shape.y - id.place.y * chunk.y)};
}

void PyramidPlan::encode(const ChunkId& id, const Image& pixels, Buffer& result) const {
    const auto [columns, rows] = size_of(id);
    if (pixels.columns != columns || pixels.rows != rows) {
        throw std::length_error{"the pixels do not fit their chunk"};
    }
    const std::size_t side = options.chunk_side;
    const std::size_t size = sample_bytes(layout.type);
    thread_local std::vector<std::byte> stored;
    stored.resize(side * side * size);
    if (columns < side || rows < side) {
        std::ranges::fill(stored, std::byte{});
    }
    for (std::size_t row = 0; row < rows; ++row) {
        store_samples(std::span{pixels.values}.subspan(row * columns, columns), layout.type,
                      std::span{stored}.subspan(row * side * size, columns * size));
    }
    encode_samples(id, stored, result);
}

void PyramidPlan::encode_samples(const ChunkId& id, std::span<const std::byte> samples,
                                 Buffer& result) const {
    const auto [columns, rows] = size_of(id);
    const std::size_t size = sample_bytes(layout.type);
    const auto stored_row = [&](std::size_t row) {
        return samples.subspan(row * options.chunk_side * size, columns * size);
    };
    const std::size_t start = result.size();
    result.resize(start + sizeof(Header));
    pack(codec, samples, result);
    const std::size_t half_start = result.size();
    if (id.level + 1 < levels.size()) {
        // From the stored values, so that each level is exactly the mean of what a reader finds in the last.
        std::vector<float> upper(columns);
        std::vector<float> lower(columns);
        std::vector<float> half((columns + 1) / 2);
        result.resize(half_start + half.size() * size * ((rows + 1) / 2));
        for (std::size_t row = 0; row < rows; row += 2) {
            convert_samples(layout.type, stored_row(row), upper);
            convert_samples(layout.type, stored_row(std::min(row + 1, rows - 1)), lower);
            halve(upper, lower, half);
            store_samples(
                half, layout.type,
                result.bytes().subspan(half_start + row / 2 * half.size() * size, half.size() * size));
        }
    }
    const Header header{id, half_start - start - sizeof(Header), result.size() - half_start};
    std::ranges::copy(bytes_of(header), result.bytes().subspan(start).begin());
}

std::size_t PyramidPlan::writer_bytes() const {
    std::size_t chunks = 4;
    for (std::size_t level = 1; level < levels.size(); ++level) {
        chunks += levels[level].grid().x;
    }
    return chunks * levels.front().chunk.samples() * sample_bytes(layout.type);
}

}  // namespace fccd
