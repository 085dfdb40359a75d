#include "processing/laue/exports.h"

#include <algorithm>

#include "processing/io/png_writer.h"
#include "processing/laue/peak_file.h"

namespace fccd::laue {
namespace {

namespace fs = std::filesystem;

/// Calls `visit` with the name and the value of each number in a grain's row.
void for_each_number(const Grain& grain,
                     const std::function<void(std::string_view, std::string_view, double)>& visit) {
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
             {"twin_of", grain.twin_of < 0 ? missing : grain.twin_of},
             {"spots", grain.spots},
             {"spots_shared", grain.spots_shared},
             {"spots_predicted", grain.spots_predicted},
             {"residual_px", grain.residual_px},
             {"score", grain.score},
             {"intensity", grain.intensity},
             {"equivalent_strain", grain.equivalent_strain},
             {"von_mises", grain.von_mises}}) {
        visit(name, "", value);
    }
    constexpr std::array elements{"11", "12", "13", "21", "22", "23", "31", "32", "33"};
    for (int i = 0; i < 9; ++i) {
        visit("ub", elements.at(i), grain.ub[i / 3][i % 3]);
    }
    for_each_tensor(grain, [&](const std::string& name, const Tensor& tensor) {
        for (std::size_t i = 0; i < tensor.size(); ++i) {
            visit(name, tensor_components.at(i), tensor.at(i));
        }
    });
}

void append_number(double value, std::string& row) {
    row += ',';
    if (!std::isnan(value)) {
        std::format_to(std::back_inserter(row), "{:.9g}", value);
    }
}

/// With each cell a block of pixels in the proportions of the steps, so that a small scan can be seen.
void write_enlarged(const fs::path& path, std::span<const Colour> colours, const Grid& grid) {
    constexpr double wanted_side = 600;
    const double aspect =
        grid.rows > 1 && grid.columns > 1 ? std::clamp(grid.step_y / grid.step_x, 0.125, 8.0) : 1;
    const double scale =
        wanted_side / std::max(static_cast<double>(grid.columns), aspect * static_cast<double>(grid.rows));
    const auto width = static_cast<std::size_t>(std::max(1.0, std::round(scale)));
    const auto height =
        static_cast<std::size_t>(std::max(1.0, std::round(static_cast<double>(width) * aspect)));
    std::vector<Colour> pixels;
    for (std::size_t row = 0; row < grid.rows * height; ++row) {
        for (const Colour& colour : colours.subspan(row / height * grid.columns, grid.columns)) {
            pixels.insert(pixels.end(), width, colour);
        }
    }
    OutputFile output{path, true};
    write_png(output, pixels, grid.columns * width);
    output.publish();
}

}  // namespace

GrainTable::GrainTable(const fs::path& path, bool overwrite)
    : output_{path, overwrite}, stream_{output_.working_path()} {
    stream_ << "file,frame,number,x,y,status,note,peaks,grain,phase,suspect";
    for_each_number({}, [&](std::string_view name, std::string_view part, double /*value*/) {
        stream_ << ',' << name << (part.empty() ? "" : "_") << part;
    });
    stream_ << '\n';
}

void GrainTable::append(const Pattern& pattern, std::span<const Phase> phases) {
    const Point& point = pattern.point;
    std::string start = std::format("{},{},{}", csv_cell(pattern.file), point.frame, point.number);
    append_number(point.x, start);
    append_number(point.y, start);
    start += std::format(",{},{},{}", name_of(point.status), csv_cell(pattern.note), point.peaks);
    for (std::size_t index = 0; const Grain& grain : pattern.grains) {
        std::string row = std::format("{},{},{},{}", start, index++, csv_cell(phases[grain.phase].name),
                                      grain.doubt_text());
        for_each_number(grain,
                        [&](auto /*name*/, auto /*part*/, double value) { append_number(value, row); });
        stream_ << row << '\n';
    }
    if (pattern.grains.empty()) {
        for_each_number({}, [&](auto... /*column*/) { start += ','; });
        stream_ << start << ",,,\n";
    }
}

void GrainTable::finish() {
    stream_.close();
    if (!stream_) {
        throw Error{"cannot write {}. Check that the disk has free space", output_.path().string()};
    }
    output_.publish();
}

LaueToolsFolder::LaueToolsFolder(fs::path folder, bool overwrite)
    : folder_{std::move(folder)}, overwrite_{overwrite} {
    make_folder(folder_);
}

void LaueToolsFolder::write(const Pattern& pattern, std::span<const Phase> phases) {
    const std::string stem = fs::path{pattern.file}.stem();
    const std::string wanted =
        pattern.point.frame > 0 ? std::format("{}_{:04}", stem, pattern.point.frame) : stem;
    std::string name = wanted;
    for (int copy = 2; !names_.insert(name).second; ++copy) {
        name = std::format("{}-{}", wanted, copy);
    }
    name = folder_ / name;
    for (const auto& [extension, text] :
         {std::pair{".dat", dat_text(pattern)}, {".cor", cor_text(pattern)}}) {
        if (std::error_code ignored; !fs::equivalent(name + extension, pattern.file, ignored)) {
            write_text(name + extension, text, overwrite_);
        }
    }
    for (std::size_t i = 0; i < pattern.grains.size(); ++i) {
        write_text(std::format("{}_g{}.fit", name, i), fit_text(pattern, i, phases[pattern.grains[i].phase]),
                   overwrite_);
    }
}

void write_map_pictures(Maps& maps, const fs::path& folder) {
    make_folder(folder);
    std::string scales = "map,unit,low,high\n";
    for (const MapInfo& info : map_table()) {
        const fs::path path = folder / std::format("{}.png", info.name);
        if (info.kind != MapInfo::Kind::colour &&
            std::ranges::all_of(maps.values(info.name).values,
                                [](float value) { return std::isnan(value); })) {
            fs::remove(path);  // one of an earlier analysis would pass for this one's
            continue;
        }
        Limits limits;
        write_enlarged(path, maps.colours(info.name, &limits), maps.grid());
        if (info.kind == MapInfo::Kind::magnitude || info.kind == MapInfo::Kind::signed_value) {
            scales += std::format("{},{},{:.5g},{:.5g}\n", info.name, info.unit, limits.low, limits.high);
        }
    }
    write_text(folder / "scales.csv", scales, true);
}

void make_folder(const fs::path& folder) {
    if (std::error_code error; !fs::create_directory(folder, error) && error) {
        throw InputError{"cannot make the folder {}: {}", folder.string(), error.message()};
    }
}

}  // namespace fccd::laue
