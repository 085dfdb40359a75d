#include <algorithm>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/folder_watch.h"
#include "processing/io/store/image_store.h"
#include "processing/io/store/tiff_series.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view digits = "0123456789";

/// The text between the numbers of a name, and those numbers.
std::pair<std::vector<std::string>, std::vector<long double>> parts_of(const fs::path& file) {
    const std::string name = lower_case(file.stem().string());
    std::pair<std::vector<std::string>, std::vector<long double>> parts;
    for (std::size_t start = 0; start < name.size();) {
        const std::size_t first = std::min(name.find_first_of(digits, start), name.size());
        parts.first.push_back(name.substr(start, first - start));
        start = std::min(name.find_first_not_of(digits, first), name.size());
        parts.second.push_back(parse_number<long double>(name.substr(first, start - first)).value_or(0));
    }
    return parts;
}

/// A second channel, a stray picture or a lost plane would give a wrong volume that looks right.
void require_one_series(std::span<const fs::path> files) {
    std::vector<long double> steps;
    for (std::size_t i = 1; i < files.size(); ++i) {
        const auto [last_text, last] = parts_of(files[i - 1]);
        const auto [text, numbers] = parts_of(files[i]);
        std::vector<long double> step(numbers.size());
        if (text == last_text) {
            std::ranges::transform(numbers, last, step.begin(), std::minus{});
        }
        steps = i == 1 ? step : steps;
        if (text != last_text || step != steps) {
            throw InputError{
                "the planes in {} are not one evenly numbered series: {} follows {}. Check that none is "
                "missing, and give each channel a folder of its own",
                files[i].parent_path().string(), files[i].filename().string(),
                files[i - 1].filename().string()};
        }
    }
}

TiffSeries describe_planes(const fs::path& folder) {
    const std::vector<fs::path> files = list_files(folder, {"*.tif", "*.tiff"});
    if (files.empty()) {
        throw InputError{"{} is no OME-Zarr image, and holds no TIFF files", folder.string()};
    }
    TiffSeries first = describe_tiff(files.front()).front();
    // The description of an OME-TIFF may list the other files.
    if (files.size() == 1 ||
        std::ranges::any_of(first.planes, [&](const auto& plane) { return plane.file != files.front(); })) {
        return first;
    }
    require_one_series(files);
    TiffSeries all{first.layout, std::vector<TiffSeries::Plane>(first.planes.size() * files.size())};
    all.layout.shape.z = files.size();
    for (std::size_t z = 0; z < files.size(); ++z) {
        const TiffSeries own = describe_tiff(files[z]).front();
        if (own.layout.shape.z > 1) {
            throw InputError{
                "{} has {} planes, and each file of a folder must have one. Name the file itself",
                files[z].string(), own.layout.shape.z};
        }
        if (own.layout.shape != first.layout.shape || own.layout.type != first.layout.type) {
            throw InputError{"{} differs in size or type from {}. Move it out of the folder",
                             files[z].string(), files.front().string()};
        }
        for (std::size_t i = 0; i < own.planes.size(); ++i) {
            all.planes[i * files.size() + z] = own.planes[i];
        }
    }
    return all;
}

}  // namespace

std::unique_ptr<ChunkSource> open_volume(const fs::path& path, const std::string& dataset) {
    std::error_code absent;
    if (fs::is_regular_file(path, absent) && !ImageStore::recognises(path)) {
        if (!is_hdf5(path)) {
            throw InputError{"{} is neither a TIFF nor an HDF5 file", path.string()};
        }
        return open_hdf5(path, dataset);
    }
    if (!dataset.empty()) {
        throw InputError{"--dataset is for an HDF5 file, and {} is none", path.string()};
    }
    return fs::is_directory(path, absent) && !is_zarr(path) ? open_tiff(describe_planes(path))
                                                            : open_image(path);
}

}  // namespace fccd
