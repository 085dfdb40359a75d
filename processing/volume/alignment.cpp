#include "processing/volume/alignment.h"

#include "processing/core/log.h"
#include "processing/io/output_file.h"
#include "processing/mosaic/report.h"
#include "processing/volume/fusion.h"
#include "processing/volume/recipe.h"
#include "processing/volume/slab_match.h"

namespace fccd::volume {
namespace {

namespace fs = std::filesystem;
using mosaic::Placement;
using mosaic::Seam;
using mosaic::Vector;

/// One rank's part in it.
class AlignJob {
public:
    AlignJob(Team& team, const Settings& settings, const fs::path& list)
        : team_{team},
          settings_{settings},
          fuses_{!settings.flag("positions_only")},
          output_{output_options(settings, fuses_ && team.leads())},
          report_{output_.path, output_.overwrite, /*volumes=*/true},
          tiles_{list, settings.text("dataset")} {
        if (settings.count("channel") >= tiles_.set().layout.shape.c) {
            throw InputError{"--channel counts from 0, and the tiles' last is {}",
                             tiles_.set().layout.shape.c - 1};
        }
        if (const SampleType type = tiles_.set().layout.type;
            fuses_ && sample_bytes(type) > 2 && type != SampleType::f32) {
            throw InputError{
                "tiles are blended as float32, which would round those of {}. Convert them with --type, or "
                "add --positions-only",
                list.string()};
        }
        if (team.leads()) {
            report_.check_names();
        }
        refuse_same_file(report_.paths().front(), list);
        for (const mosaic::Tile& tile : tiles_.set().tiles) {
            refuse_same_file(output_.path, tile.file);
            nominal_.push_back(tile.nominal);
            names_.push_back(tile.name);
        }
    }

    Alignment run() {
        const Placement placement = settings_.text("method") == "none"
                                        ? Placement{{}, nominal_, std::vector<std::size_t>(nominal_.size())}
                                        : register_tiles();
        Alignment result{.seams = placement.seams, .files = report_.paths()};
        Vector least{INFINITY, INFINITY, INFINITY};
        for (const auto& [x, y, z] : placement.positions) {
            least = {std::min(least.x, x), std::min(least.y, y), std::min(least.z, z)};
        }
        std::vector<Index3> places;
        for (std::size_t i = 0; i < names_.size(); ++i) {
            result.tiles.push_back({names_[i], placement.positions[i] - least, placement.groups[i] > 0});
            places.push_back(rounded(result.tiles.back().position));
        }
        result.written.layout = fused_layout(tiles_, places);
        if (fuses_) {
            result.written = fuse(team_, settings_, tiles_, places, {result.written.layout, output_});
            result.files.insert(result.files.begin(), output_.path);
        }
        if (team_.leads()) {
            warn_of_predictions(tiles_.set(), placement);
            report_.write_tile_list(tiles_.set(), placement);
            report_.write_seam_table(names_, placement);
        }
        return result;
    }

private:
    [[nodiscard]] Index3 step_of(const Seam& seam) const {
        return rounded(nominal_[seam.second] - nominal_[seam.first]);
    }

    /// Those that share a face, and not only an edge. The second lies further along the axis that parts them.
    [[nodiscard]] std::vector<Seam> overlapping_pairs() const {
        std::vector<Seam> seams;
        for (std::size_t first = 0; first < nominal_.size(); ++first) {
            for (std::size_t second = first + 1; second < nominal_.size(); ++second) {
                const Index3 step = step_of({first, second});
                const Box3 shared = tiles_.box(first) & tiles_.box(second).moved(step);
                const auto shares = per_axis([&](auto i) {
                    return static_cast<double>(shared.size(i)) /
                           static_cast<double>(
                               std::min(tiles_.box(first).size(i), tiles_.box(second).size(i)));
                });
                if (!shared.empty() &&
                    std::ranges::count_if(shares, [](double share) { return share > 0.4; }) >= 2) {
                    const bool in_order = step.at(std::ranges::min_element(shares) - shares.begin()) >= 0;
                    seams.push_back(in_order ? Seam{first, second} : Seam{second, first});
                }
            }
        }
        return seams;
    }

    [[nodiscard]] std::vector<Slab> slabs_for(const Seam& seam, std::ptrdiff_t widening) const {
        const Box3& first = tiles_.box(seam.first);
        const Box3& second = tiles_.box(seam.second);
        const Index3 usual = per_axis([&](auto i) {
            const std::ptrdiff_t twentieth = (first.size(i) + 19) / 20;
            return i == 0 ? std::clamp(twentieth, 5L, 15L) : std::max(twentieth, 12L);
        });
        const Index3 radius = settings_.text("search").empty()
                                  ? usual
                                  : parse_whole_axes("search", settings_.text("search"), 100'000);
        return slabs_of(first, second, step_of(seam), per_axis([&](auto i) {
                            return std::min(radius[i] * widening,
                                            std::max(first.size(i), second.size(i)) - 1);
                        }),
                        settings_.integer("slab"));
    }

    /// Searches for the pairs that are not sure yet.
    void match(std::span<Seam> seams, std::ptrdiff_t widening) {
        std::vector<std::pair<Seam*, Slab>> tasks;
        for (Seam& seam : seams) {
            if (widening == 1 ||
                (!seam.match.sure() && seam.match.verdict != mosaic::Match::Verdict::blank)) {
                for (const Slab& slab : slabs_for(seam, widening)) {
                    tasks.emplace_back(&seam, slab);
                }
            }
        }
        if (tasks.empty() || !fit_in_memory(tasks, widening == 1)) {
            return;
        }
        const StackId stack{.c = settings_.count("channel")};
        const SampleType type = tiles_.set().layout.type;
        std::vector<std::byte> bytes(tasks.size() * sizeof(SlabMatch));
        TaskGraph graph;
        const auto matches = graph.source(tasks.size(), [&](std::size_t i) {
            const auto& [seam, slab] = tasks[i];
            const Voxels first = tiles_.store(seam->first).read(stack, slab.first, type);
            return match_slab(slab, first.view(),
                              tiles_.store(seam->second).read(stack, slab.second, type).view());
        });
        graph.gather(matches, [&](std::size_t i, const SlabMatch& found) {
            std::memcpy(&bytes[i * sizeof found], &found, sizeof found);
        });
        team_.run("matching pairs", graph);
        share(team_, bytes);
        std::map<Seam*, std::vector<SlabMatch>> by_seam;
        for (std::size_t i = 0; i < tasks.size(); ++i) {
            by_seam[tasks[i].first].push_back(
                from_bytes<SlabMatch>(std::span{bytes}.subspan(i * sizeof(SlabMatch))));
        }
        for (const auto& [seam, slabs] : by_seam) {
            if (const mosaic::Match best = best_of(slabs);
                widening == 1 || (best.sure() && best.score > seam->match.score)) {
                seam->match = best;
            }
        }
    }

    /// Throws InputError instead of saying no, if they `must`.
    [[nodiscard]] bool fit_in_memory(std::span<const std::pair<Seam*, Slab>> tasks, bool must) const {
        const std::size_t size = sample_bytes(tiles_.set().layout.type);
        std::size_t least = 0;
        for (const auto& [seam, slab] : tasks) {
            least = std::max(least, program_bytes + slab.bytes(size) +
                                        SharedBytes::spares * slab.first.voxels() * size +
                                        8 * Box3{{}, tiles_.chunk().value_or(Index3{})}.voxels() * size);
        }
        const bool fit = least <= memory_limit_bytes(settings_);
        if (!fit && must) {
            throw InputError{
                "--memory is too small for these overlaps. Give each rank at least {}MiB, or lower --search "
                "and --slab",
                least / mebibyte + 1};
        }
        if (!fit && team_.leads()) {
            log::warning("some pairs do not match, and a wider search for them needs --memory {}MiB",
                         least / mebibyte + 1);
        }
        return fit;
    }

    [[nodiscard]] Placement register_tiles() {
        std::vector<Seam> seams = overlapping_pairs();
        for (const std::ptrdiff_t widening : {1, 3}) {
            match(seams, widening);
        }
        Placement placement = place(nominal_, std::move(seams),
                                    settings_.text("placement") == "tree" ? mosaic::Solver::spanning_tree
                                                                          : mosaic::Solver::least_squares);
        if (nominal_.size() > 1 && std::ranges::none_of(placement.seams, &Seam::kept)) {
            throw Error{
                "the tiles could not be registered: {}. Check the positions, which are in voxels, and "
                "--channel, or raise --search",
                placement.seams.empty()
                    ? "no two overlap"
                    : std::format("none of the {} overlaps matches (the first: {})", placement.seams.size(),
                                  placement.seams.front().rejection)};
        }
        return placement;
    }

    Team& team_;
    const Settings& settings_;
    bool fuses_;
    OutputOptions output_;
    mosaic::Report report_;
    TileVolumes tiles_;
    std::vector<Vector> nominal_;
    std::vector<std::string> names_;
};

}  // namespace

Alignment align_volumes(Team& team, const Settings& settings, const fs::path& list) {
    std::unique_ptr<AlignJob> job;
    team.together([&] {
        job = std::make_unique<AlignJob>(team, settings,
                                         fs::is_directory(list) ? list / "TileConfiguration.txt" : list);
    });
    return job->run();
}

}  // namespace fccd::volume
