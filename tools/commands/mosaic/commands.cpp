#include <thread>
#include <utility>

#include "processing/core/log.h"
#include "processing/core/stopwatch.h"
#include "processing/core/text.h"
#include "processing/io/folder_watch.h"
#include "processing/io/output_file.h"
#include "processing/mosaic/mosaic_writer.h"
#include "processing/mosaic/report.h"
#include "processing/mosaic/tile_finder.h"
#include "tools/commands/engine_team.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;
using mosaic::Registration;
using mosaic::TileSet;
using Clock = std::chrono::steady_clock;

/// One rank's part in `fccd mosaic`.
class MosaicJob {
public:
    explicit MosaicJob(const Invocation& call)
        : call_{call},
          settings_{call.settings},
          team_{call},
          output_{OutputOptions::from(settings_)},
          report_{output_.path, output_.overwrite} {}

    Summary run() {
        std::unique_ptr<mosaic::TileFinder> finder;
        team_.together([&] {
            check_settings();
            finder = std::make_unique<mosaic::TileFinder>(settings_, call_.input);
        });
        if (settings_.flag("watch")) {
            watch(*finder);
        }
        TileSet set;
        std::vector<mosaic::Pin> pins;
        team_.together([&] {
            set = finder->find();
            refuse_to_replace_inputs(set, finder->list_path());
            pins = read_pins(set);
            prepare_for(set, false);
        });
        warn_of_input(set);
        mosaic::Stitcher& stitcher = *stitcher_;
        stitcher.take(std::move(set));
        const Registration result = stitcher.finish(std::move(pins));
        const double registration_seconds = seconds();
        if (!result.failure.empty()) {
            fail(stitcher.set(), result);
        }
        std::uint64_t stored_bytes = 0;
        const mosaic::TileMap placed = map_of(stitcher.set(), result.placement, settings_.flag("subpixel"));
        if (!settings_.flag("positions_only")) {
            stored_bytes = write_mosaic(settings_, team_, stitcher, placed);
        }
        if (!team_.leads()) {
            return {};
        }
        const mosaic::TileMap map = map_of(stitcher.set(), result.placement, true);
        report_.write_tile_list(stitcher.set(), result.placement);
        report_.write_tables_and_picture(map, result.placement);
        Summary summary = summarise(stitcher, result, extent_of(placed));
        summary.add("stored_bytes", stored_bytes);
        summary.add("registration_seconds", registration_seconds);
        summary.add("seconds", seconds());
        summary.add_list("tiles", [map](const auto& emit) {
            for (const mosaic::TileMap::Tile& tile : map.tiles) {
                emit(std::format(R"({{"file":{},"x":{:.3f},"y":{:.3f},"measured":{}}})",
                                 json_string(tile.file), tile.x, tile.y, tile.measured));
            }
        });
        return summary;
    }

private:
    [[nodiscard]] double seconds() const { return watch_.seconds(); }

    void check_settings() const {
        std::ignore = memory_limit_bytes(settings_);
        std::ignore = PyramidPlan{{}, output_};
        if (!settings_.text("pins").empty() && settings_.text("method") == "none") {
            throw InputError{"--method none keeps the positions as they are given, so it takes no --pins"};
        }
        if (team_.leads() && !settings_.flag("positions_only")) {
            output_.check_name();
        }
        if (team_.leads()) {
            report_.check_names();
        }
    }

    [[nodiscard]] std::vector<fs::path> outputs() const {
        std::vector<fs::path> paths = report_.paths();
        if (!settings_.flag("positions_only")) {
            paths.insert(paths.begin(), output_.path);
        }
        return paths;
    }

    void refuse_to_replace_inputs(const TileSet& set, const fs::path& list) const {
        mosaic::Files inputs{list, settings_.text("pins"), settings_.text("dark"), settings_.text("flat")};
        for (const mosaic::Tile& tile : set.tiles) {
            inputs.insert(tile.file);
            for (const TiffSeries::Plane& plane : tile.planes) {
                inputs.insert(plane.file);
            }
        }
        for (const fs::path& output : outputs()) {
            if (fs::exists(output)) {
                std::ranges::for_each(inputs,
                                      [&](const fs::path& input) { refuse_same_file(output, input); });
            }
        }
    }

    [[nodiscard]] std::vector<mosaic::Pin> read_pins(const TileSet& set) const {
        if (settings_.text("pins").empty()) {
            return {};
        }
        std::vector<std::string> names(set.tiles.size());
        std::ranges::transform(set.tiles, names.begin(), &mosaic::Tile::name);
        return mosaic::parse_pins(TextFile{settings_.text("pins")}, names);
    }

    /// In a watched folder, a new channel or z plane changes the tiles, and the work starts again.
    void prepare_for(const TileSet& set, bool may_grow) {
        if (!stitcher_ || stitcher_->set().layout.shape != set.layout.shape) {
            stitcher_.reset();  // first, for its memory
            stitcher_ = std::make_unique<mosaic::Stitcher>(settings_, team_, set, may_grow);
        }
    }

    /// Adds the files that have become complete. False once the folder has been idle for long enough.
    bool await_files(std::optional<FolderWatch>& folder, mosaic::Files& files) {
        std::string names;
        team_.together([&] {
            if (call_.stop) {
                throw Error{
                    "interrupted, so nothing was written. Without --watch, the tiles so far are stitched"};
            }
            for (const fs::path& file : folder ? folder->poll() : std::vector<fs::path>{}) {
                names += file.string() + '\0';
            }
        });
        const double idle = settings_.real("idle");
        const bool ended = folder && idle > 0 && folder->waiting().empty() && !files.empty() &&
                           Clock::now() - folder->last_change() > std::chrono::duration<double>{idle};
        const auto text = std::as_bytes(std::span{names});
        std::vector<std::byte> bytes{text.begin(), text.end()};
        bytes.push_back(static_cast<std::byte>(ended));
        share(team_, bytes);
        const std::string_view all{view_as<const char>(std::span{bytes}.first(bytes.size() - 1))};
        for (const std::string_view name : split(all, std::string_view{"\0", 1})) {
            files.emplace(name);
        }
        return bytes.back() == std::byte{};
    }

    void watch(mosaic::TileFinder& finder) {
        if (!finder.knows_the_end() && settings_.real("idle") == 0) {
            throw InputError{"nothing says how many files this scan has, so --watch needs --idle SECONDS"};
        }
        std::optional<FolderWatch> folder;
        if (team_.leads()) {
            folder.emplace(finder.folder(), FolderWatch::Options{.patterns = finder.file_patterns(),
                                                                 .looks_whole = mosaic::is_whole_tiff});
            log::info("watching {}", finder.folder().string());
        }
        mosaic::Files files;
        for (std::size_t known = 0; await_files(folder, files);) {
            if (std::exchange(known, files.size()) == files.size()) {
                std::this_thread::sleep_for(std::chrono::milliseconds{100});
                continue;
            }
            TileSet set;
            team_.together([&] {
                if (set = finder.find_among(files); !set.tiles.empty()) {
                    prepare_for(set, true);
                }
            });
            if (set.tiles.empty()) {
                continue;
            }
            if (finder.knows_the_end() && set.missing.empty()) {
                break;
            }
            follow(*stitcher_, std::move(set));
        }
        watch_ = {};
    }

    void follow(mosaic::Stitcher& stitcher, TileSet set) const {
        stitcher.take(std::move(set));
        const auto [sure, pairs] =
            settings_.text("method") == "none" ? std::pair{0UL, 0UL} : stitcher.match_so_far();
        if (team_.leads()) {
            log::info("{} tiles so far, and {} of their {} pairs match", stitcher.set().tiles.size(), sure,
                      pairs);
        }
    }

    void warn_of_input(const TileSet& set) const {
        if (!team_.leads()) {
            return;
        }
        for (const std::string& warning : set.warnings) {
            log::warning("{}", warning);
        }
        if (!set.missing.empty()) {
            log::warning("the mosaic has holes, as these tiles are missing: {}",
                         mosaic::some_of(set.missing));
        }
    }

    [[noreturn]] void fail(const TileSet& set, const Registration& result) const {
        const bool reported = settings_.flag("positions_only");
        if (reported && team_.leads()) {
            report_.write_tables_and_picture(map_of(set, result.placement, true), result.placement);
        }
        throw Error{
            "the tiles could not be registered: {}. Check the order of the scan and --channel, or give "
            "shifts with "
            "--pins. {}",
            result.failure,
            reported ? "Each seam is in " + report_.paths()[2].string()
                     : "--positions-only reports on each seam"};
    }

    [[nodiscard]] Summary summarise(const mosaic::Stitcher& stitcher, const Registration& result,
                                    const mosaic::Box& extent) const {
        const mosaic::Placement& placement = result.placement;
        const TileSet& set = stitcher.set();
        const std::size_t predicted = warn_of_predictions(set, placement);
        std::uint64_t kept = 0;
        double squares = 0;
        for (const mosaic::Seam& seam : placement.seams) {
            kept += seam.kept() ? 1 : 0;
            squares += seam.kept() ? seam.residual_px * seam.residual_px : 0;
        }
        const mosaic::Vector stage_x = placement.stage(result.axes.x);
        const mosaic::Vector stage_y = placement.stage(result.axes.y);
        Summary summary;
        summary.add("columns", static_cast<std::uint64_t>(extent.right));
        summary.add("rows", static_cast<std::uint64_t>(extent.bottom));
        summary.add("tiles_measured", set.tiles.size() - predicted);
        summary.add("tiles_predicted", predicted);
        summary.add("tiles_missing", set.missing);
        summary.add("groups", std::ranges::max(placement.groups));
        summary.add("pairs", placement.seams.size());
        summary.add("pairs_kept", kept);
        summary.add("residual_rms_px",
                    std::sqrt(squares / static_cast<double>(std::max<std::uint64_t>(kept, 1))));
        summary.add("search_px", static_cast<std::uint64_t>(result.radius));
        summary.add("stage_axes", describe_axes(result.axes));
        summary.add("stage_scale", std::sqrt(stage_x.length() * stage_y.length()));
        summary.add("illumination", stitcher.illumination());
        const std::vector<fs::path> files = outputs();
        summary.add("files", std::vector<std::string>{files.begin(), files.end()});
        return summary;
    }

    const Invocation& call_;
    const Settings& settings_;
    EngineTeam team_;
    OutputOptions output_;
    mosaic::Report report_;
    std::unique_ptr<mosaic::Stitcher> stitcher_;
    Stopwatch watch_;
};

}  // namespace

std::span<const Command> mosaic_commands() {
    static constexpr auto table = std::to_array<Command>(
        {{"mosaic", "INPUT", [](const Invocation& call) { return MosaicJob{call}.run(); },
          "Correct, register and blend microscope tiles. INPUT is a TileConfiguration.txt, an OME-TIFF, or a "
          "folder."}});
    return table;
}

}  // namespace fccd
