#include "processing/laue/result_file.h"

#include <algorithm>

#include "processing/laue/detector_image.h"
#include "processing/laue/reflections.h"
#include "processing/laue/result_store.h"

namespace fccd::laue {
namespace {

Settings settings_of(const ScanDescription& description) {
    Settings settings{"laue index"};
    for (const auto& [name, value] : description.parameters) {
        if (settings.find(name) != nullptr) {
            settings.set(name, to_text(value));
        }
    }
    return settings;
}

void read_image(const Settings& settings, PointView& view) {
    try {
        const ImageReader reader{settings};
        if (const auto file = reader.open(view.file)) {
            DetectorImage image;
            reader.read(*file, view.frame, image);
            view.image = {image.columns, image.rows, {image.pixels().begin(), image.pixels().end()}};
        }
    } catch (const InputError& error) {
        view.note = error.what();
    }
}

void add_grain(const Pattern& pattern, const Phase& phase, const Reflections& reflections, PointView& view) {
    const std::size_t index = view.grains.size();
    const Grain& grain = pattern.grains[index];
    view.grains.push_back({phase.name, grain.spots, grain.spots_predicted, grain.residual_px, grain.score,
                           grain.strain.sample, grain.equivalent_strain, grain.von_mises,
                           grain.doubt_text()});
    for (const Predicted& spot : reflections.predict(grain.ub, pattern.point.detector)) {
        const bool found = std::ranges::any_of(
            pattern.spots, [&](const Spot& each) { return each.grain == index && each.hkl == spot.hkl; });
        view.predicted.push_back({spot.pixel.x - 1,
                                  spot.pixel.y - 1,
                                  {spot.hkl[0], spot.hkl[1], spot.hkl[2]},
                                  spot.energy_kev,
                                  static_cast<int>(index),
                                  found});
    }
}

}  // namespace

struct ResultFile::State {
    double started;
    Maps maps;
    Settings settings = settings_of(maps.description());
    Progress progress{};
    /// Made at the first look at a point.
    std::vector<Reflections> reflections{};
};

ResultFile::ResultFile(std::filesystem::path path) : path_{std::move(path)} {
    refresh();
}

ResultFile::~ResultFile() = default;

bool ResultFile::is_result(const std::filesystem::path& path) {
    return ResultReader::is_result(path);
}

bool ResultFile::refresh() {
    const bool running =
        OutputFile::is_being_written(path_);  // asked first, so that the last points are read
    const ResultReader reader{path_};
    const bool replaced = !state_ || state_->started != reader.started();
    if (replaced) {
        state_ = std::make_unique<State>(reader.started(), Maps{reader.description()});
    }
    Progress& progress = state_->progress;
    const std::size_t before = progress.done;
    reader.read(before, reader.points(), false, [&](const Pattern& pattern) {
        state_->maps.add(pattern.point, pattern.grains);
        ++progress.done;
        progress.indexed += pattern.grains.empty() ? 0 : 1;
    });
    progress.expected = reader.expected();
    progress.running = running;
    progress.complete = reader.complete();
    return replaced || progress.done != before;
}

ResultFile::Progress ResultFile::progress() const {
    return state_->progress;
}

std::vector<MapInfo> ResultFile::maps() const {
    std::vector<MapInfo> listed;
    std::ranges::copy_if(map_table(), std::back_inserter(listed), [&](const MapInfo& info) {
        return info.unit != "MPa" || !state_->settings.text("stiffness").empty();
    });
    return listed;
}

Grid ResultFile::grid() {
    return state_->maps.grid();
}

Image ResultFile::values(std::string_view map) {
    return state_->maps.values(map);
}

std::vector<Colour> ResultFile::colours(std::string_view map) {
    return state_->maps.colours(map);
}

std::optional<PointView> ResultFile::point(std::size_t column, std::size_t row) {
    const auto index =
        column < grid().columns ? state_->maps.point_in(row * grid().columns + column) : std::nullopt;
    if (!index) {
        return std::nullopt;
    }
    Pattern pattern;
    if (const ResultReader reader{path_}; reader.started() == state_->started) {
        reader.read(*index, *index + 1, true, [&](const Pattern& stored) { pattern = stored; });
    } else {
        return std::nullopt;
    }
    const Point& point = pattern.point;
    PointView view{point.x,
                   point.y,
                   pattern.file,
                   point.frame,
                   name_of(point.status),
                   pattern.note,
                   {point.detector.columns, point.detector.rows}};
    read_image(state_->settings, view);

    const std::vector<Phase>& phases = state_->maps.description().phases;
    while (state_->reflections.size() < phases.size()) {
        state_->reflections.emplace_back(phases[state_->reflections.size()],
                                         Band::parse(state_->settings.text("energy")));
    }
    for (const Grain& grain : pattern.grains) {
        add_grain(pattern, phases[grain.phase], state_->reflections[grain.phase], view);
    }
    for (const Peak& peak : pattern.peaks) {
        view.found.push_back({peak.centre.x - 1, peak.centre.y - 1, peak.intensity});
    }
    for (const Spot& spot : pattern.spots) {
        if (spot.peak < view.found.size() && spot.flags != Spot::shared) {
            view.found[spot.peak].grain = static_cast<int>(spot.grain);
        }
    }
    return view;
}

}  // namespace fccd::laue
