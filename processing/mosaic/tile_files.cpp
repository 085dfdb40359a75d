#include "processing/mosaic/tile_files.h"

#include <tiffio.h>

#include <memory>
#include <utility>

#include "processing/core/error.h"
#include "processing/io/store/zarr_names.h"

namespace fccd::mosaic {

namespace fs = std::filesystem;

void FoundTiles::add(const std::string& name, const fs::path& file, std::optional<std::size_t> series,
                     const TiffSeries& image, Vector nominal) {
    set.tiles.push_back(
        {series ? std::format("{}#{}", name, *series) : name, image.planes, file, series, nominal});
    layouts.push_back(image.layout);
}

bool is_whole_tiff(const fs::path& path) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options{TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree};
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), [](auto...) { return 1; }, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), [](auto...) { return 1; }, nullptr);
    const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff{TIFFOpenExt(path.c_str(), "rmc", options.get()),
                                                      TIFFClose};
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    for (TIFF* const file = tiff.get(); file != nullptr && !error;) {
        const std::uint32_t blocks =
            TIFFIsTiled(file) != 0 ? TIFFNumberOfTiles(file) : TIFFNumberOfStrips(file);
        for (std::uint32_t block = 0; block < blocks; ++block) {
            const std::uint64_t bytes = TIFFGetStrileByteCount(file, block);
            if (bytes == 0 || bytes > size || TIFFGetStrileOffset(file, block) > size - bytes) {
                return false;
            }
        }
        if (TIFFLastDirectory(file) != 0) {
            return true;
        }
        if (TIFFReadDirectory(file) == 0) {
            break;
        }
    }
    return false;
}

const std::vector<TiffSeries>& TileFiles::describe(const fs::path& path) {
    const auto known = described_.find(path);
    return known != described_.end() ? known->second
                                     : described_.emplace(path, describe_tiff(path)).first->second;
}

void TileFiles::check(FoundTiles& found) {
    auto& [set, layouts] = found;
    std::vector<std::string> kinds;
    std::map<std::string, std::size_t> counts;
    std::size_t usual = 0;
    for (const ImageLayout& layout : layouts) {
        kinds.push_back(describe_layout(layout));
        if (const std::size_t count = ++counts[kinds.back()]; count > counts[kinds[usual]]) {
            usual = kinds.size() - 1;
        }
    }
    std::vector<std::string> odd;
    std::vector<std::string> cut;
    for (std::size_t i = 0; i < set.tiles.size(); ++i) {
        Tile& tile = set.tiles[i];
        tile.id = ids_.try_emplace(tile.name, ids_.size()).first->second;
        if (kinds[i] != kinds[usual]) {
            odd.push_back(std::format("{} ({})", tile.name, kinds[i]));
        }
        for (const TiffSeries::Plane& plane : tile.planes) {
            if (whole_.insert(plane.file).second && !is_whole_tiff(plane.file)) {
                cut.push_back(plane.file.string());
            }
        }
    }
    if (!cut.empty()) {
        throw InputError{"cut short, damaged or absent: {}. Copy or take these tiles again", some_of(cut)};
    }
    if (!odd.empty()) {
        throw InputError{"tiles must be alike. Most are {}, but not {}", kinds[usual], some_of(odd)};
    }
    using enum SampleType;
    set.layout = layouts[usual];
    if (!std::ranges::contains(std::array{u8, u16, i16, f32}, set.layout.type)) {
        throw InputError{"{} is {}. Save the tiles as uint8, uint16, int16 or float32", set.tiles[usual].name,
                         kinds[usual]};
    }
}

std::string some_of(std::span<const std::string> names) {
    constexpr std::size_t most = 8;
    std::string text;
    for (const std::string& name : names.first(std::min(names.size(), most))) {
        text += (text.empty() ? "" : ", ") + name;
    }
    return names.size() > most ? std::format("{} and {} more", text, names.size() - most) : text;
}

std::string describe_layout(const ImageLayout& layout) {
    const Extent& shape = layout.shape;
    std::string text =
        std::format("{}x{} {}", shape.x, shape.y, zarr::type_names.at(std::to_underlying(layout.type)));
    for (const auto& [count, what] :
         {std::pair{shape.c, "channels"}, {shape.z, "z planes"}, {shape.t, "times"}}) {
        text += count > 1 ? std::format(", {} {}", count, what) : "";
    }
    return text;
}

}  // namespace fccd::mosaic
