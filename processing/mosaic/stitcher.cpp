#include "processing/mosaic/stitcher.h"

#include <numeric>
#include <utility>

#include "processing/core/error.h"
#include "processing/io/store/pyramid_plan.h"
#include "processing/mosaic/tile_files.h"

namespace fccd::mosaic {
namespace {

/// What one item may have to read, so that it ends well within the ranks' deadline.
constexpr std::size_t item_bytes = 512 * mebibyte;
constexpr std::size_t sampled_seams = 24;

/// One plane for each channel. An absent frame is all `otherwise`.
std::vector<std::vector<float>> read_frame(const std::string& path, const ImageLayout& tile,
                                           float otherwise) {
    std::vector planes(tile.shape.c, std::vector<float>(tile.shape.x * tile.shape.y, otherwise));
    if (path.empty()) {
        return planes;
    }
    const TiffSeries frame = describe_tiff(path).front();
    const Extent& shape = frame.layout.shape;
    if (shape.x != tile.shape.x || shape.y != tile.shape.y ||
        (shape.planes() != 1 && shape.planes() != tile.shape.c)) {
        throw InputError{
            "{} is {}, and the tiles are {}. It needs their size, and one plane or one for each channel",
            path, describe_layout(frame.layout), describe_layout(tile)};
    }
    for (std::size_t c = 0; c < planes.size(); ++c) {
        const TiffSeries::Plane& plane = frame.planes[c % frame.planes.size()];
        TiffReader reader{plane.file};
        reader.go_to(plane.page);
        std::vector<float> all(reader.page().samples());
        reader.read(std::span{all});
        for (std::size_t i = 0; i < planes[c].size(); ++i) {
            planes[c][i] = all.at(i * reader.page().channels + plane.sample);
        }
        if (!std::ranges::all_of(planes[c], [](float value) { return std::isfinite(value); })) {
            throw InputError{"{} has pixels that are not numbers. Fill them in first", path};
        }
    }
    return planes;
}

}  // namespace

Stitcher::Stitcher(const Settings& settings, Team& team, const TileSet& first, bool may_grow)
    : settings_{settings},
      team_{team},
      set_{first},
      channel_{settings.count("channel")},
      cache_{first.layout},
      corrections_(first.layout.shape.c),
      illumination_(corrections_.size(), "none") {
    if (channel_ >= corrections_.size()) {
        throw InputError{"--channel counts from 0, and the tiles' last is {}", corrections_.size() - 1};
    }
    const bool measured = !settings.text("flat").empty() || !settings.text("dark").empty();
    if (measured && settings.given("illumination")) {
        throw InputError{"--dark and --flat take the place of --illumination. Give one or the other"};
    }
    estimates_ = !measured && settings.text("illumination") != "none" &&
                 (may_grow || first.tiles.size() >= least_tiles_for_illumination);
    corrects_ = measured || estimates_;
    cache_.set_capacity(memory().planes_while_surveying());
    if (measured) {
        load_frames();
    }
    for (std::size_t c = 0; estimates_ && c < corrections_.size(); ++c) {
        sums_.emplace_back(cache_.view(first.tiles.front(), {.c = c, .z = TileCache::projection}));
    }
}

void Stitcher::load_frames() {
    const std::string& flat_file = settings_.text("flat");
    auto darks = read_frame(settings_.text("dark"), set_.layout, 0);
    auto flats = read_frame(flat_file, set_.layout, 0);
    for (std::size_t c = 0; c < corrections_.size(); ++c) {
        if (flat_file.empty()) {
            flats[c] = darks[c];
        } else if (std::reduce(flats[c].begin(), flats[c].end(), 0.0) <=
                   std::reduce(darks[c].begin(), darks[c].end(), 0.0)) {
            throw InputError{
                "{} is no brighter than the dark. Give the flat as it was taken, with the dark in it",
                flat_file};
        }
        corrections_[c] = correction_from(std::move(flats[c]), std::move(darks[c]));
        illumination_[c] = "measured";
    }
}

MemoryPlan Stitcher::memory() const {
    return {memory_limit_bytes(settings_), set_, corrects_};
}

TileView Stitcher::view(std::size_t tile, const Extent& plane) {
    TileView view = cache_.view(set_.tiles[tile], plane);
    view.correction = &corrections_[plane.c];
    return view;
}

void Stitcher::take(TileSet set) {
    set_ = std::move(set);
    std::vector<const Tile*> fresh;
    for (const Tile& tile : set_.tiles) {
        if (estimates_ && surveyed_.insert(tile.id).second) {
            fresh.push_back(&tile);
        }
    }
    cache_.set_capacity(memory().planes_while_surveying());
    const bool every_plane = settings_.text("illumination") == "planes";
    const std::size_t depth = every_plane ? set_.layout.shape.z : 1;
    const std::size_t batch =
        std::clamp<std::size_t>(8 * mebibyte / (set_.plane_bytes() * set_.layout.shape.planes()), 1, 8);
    const auto survey = [&](std::size_t item, Buffer& /*result*/) {
        for (std::size_t i = item * batch; i < std::min((item + 1) * batch, fresh.size()); ++i) {
            for (std::size_t plane = 0; plane < sums_.size() * depth; ++plane) {
                const Extent place{.c = plane / depth,
                                   .z = every_plane ? plane % depth : TileCache::projection};
                sums_[place.c].add(cache_.view(*fresh[i], place));
            }
        }
    };
    team_.deal(fresh.size() == set_.tiles.size() ? "reading tiles" : "", (fresh.size() + batch - 1) / batch,
               survey, [](auto) {});
}

template <typename Result, typename Work>
std::vector<Result> Stitcher::for_pairs(std::string_view doing, std::span<const TilePair> pairs, Work work) {
    // A block is a square of tiles, of which the cache holds two rows. There are several for each rank.
    const double side = std::clamp(
        std::floor(std::min(
            {static_cast<double>(memory().planes_while_matching()) / 2 - 1,
             std::sqrt(static_cast<double>(item_bytes) /
                       static_cast<double>(set_.plane_bytes() * set_.layout.shape.z)) -
                 1,
             std::sqrt(static_cast<double>(pairs.size()) / static_cast<double>(16 * team_.size()))})),
        1.0, 8.0);
    std::map<std::pair<Index, Index>, std::vector<std::size_t>> by_place;
    const Vector origin = set_.tiles.front().nominal;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const Vector place = set_.tiles[pairs[i].first].nominal - origin;
        by_place[{std::lround(place.y / side / static_cast<double>(set_.layout.shape.y)),
                  std::lround(place.x / side / static_cast<double>(set_.layout.shape.x))}]
            .push_back(i);
    }
    std::vector<std::span<const std::size_t>> blocks;
    blocks.reserve(by_place.size());
    for (const auto& [place, members] : by_place) {
        blocks.emplace_back(members);
    }
    std::vector<std::byte> bytes;
    team_.deal(
        doing, blocks.size(),
        [&](std::size_t block, Buffer& result) {
            for (const std::size_t i : blocks[block]) {
                result.append(bytes_of(Result{work(i)}));
            }
        },
        [&](std::span<const std::byte> result) { bytes.insert(bytes.end(), result.begin(), result.end()); });
    share(team_, bytes);
    std::vector<Result> results(pairs.size());
    std::span<const std::byte> rest = bytes;
    for (const std::span<const std::size_t> block : blocks) {
        for (const std::size_t i : block) {
            results[i] = from_bytes<Result>(rest);
            rest = rest.subspan(sizeof(Result));
        }
    }
    return results;
}

std::vector<Match> Stitcher::match(std::span<const Question> questions) {
    const auto key_of = [&](const Question& question) {
        return Asked{set_.tiles[question.tiles.first].id,
                     set_.tiles[question.tiles.second].id,
                     std::lrint(question.search.expected.x),
                     std::lrint(question.search.expected.y),
                     question.search.radius,
                     !corrections_[channel_].gain.empty()};
    };
    std::vector<Asked> open;
    std::vector<TilePair> pairs;
    for (const Question& question : questions) {
        if (!answers_.contains(key_of(question))) {
            open.push_back(key_of(question));
            pairs.push_back(question.tiles);
        }
    }
    const bool by_features = settings_.text("method") == "features";
    const Extent plane{.c = channel_, .z = TileCache::projection};
    const std::vector<Match> found =
        for_pairs<Match>(quiet_ ? "" : "matching pairs", pairs, [&](std::size_t i) {
            const auto [first, second, x, y, radius, corrected] = open[i];
            const Search search{{static_cast<double>(x), static_cast<double>(y)}, radius};
            const auto method = by_features && radius != Search::anywhere ? match_features : match_overlap;
            return method(view(pairs[i].first, plane), view(pairs[i].second, plane), search);
        });
    for (std::size_t i = 0; i < found.size(); ++i) {
        answers_[open[i]] = found[i];
    }
    std::vector<Match> matches(questions.size());
    std::ranges::transform(questions, matches.begin(),
                           [&](const Question& question) { return answers_.at(key_of(question)); });
    return matches;
}

RegistrationTask Stitcher::task(std::vector<Pin> pins) const {
    std::vector<Vector> nominal(set_.tiles.size());
    std::ranges::transform(set_.tiles, nominal.begin(), &Tile::nominal);
    return {std::move(nominal), set_.box(), settings_.integer("search"),
            settings_.text("placement") == "tree" ? Solver::spanning_tree : Solver::least_squares,
            std::move(pins)};
}

std::pair<std::size_t, std::size_t> Stitcher::match_so_far() {
    quiet_ = true;
    cache_.set_capacity(std::min(memory().planes_while_surveying(), memory().planes_while_matching()) / 2);
    const std::vector<Match> matches = match(task({}).first_questions());
    quiet_ = false;
    return {std::ranges::count_if(matches, &Match::sure), matches.size()};
}

/// The mean of a few tiles may be more specimen than illumination, and dividing by it spoils the
/// image. That shows in the overlaps, whose two views then agree less than before.
void Stitcher::drop_harmful_corrections(const Placement& placement) {
    std::vector<const Seam*> seams;
    for (const Seam& seam : placement.seams) {
        if (seam.kept()) {
            seams.push_back(&seam);
        }
    }
    std::vector<TilePair> pairs;
    const std::size_t count = std::min(seams.size(), sampled_seams);
    pairs.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        pairs.emplace_back(seams[i * seams.size() / count]->first, seams[i * seams.size() / count]->second);
    }
    for (std::size_t c = 0; c < corrections_.size(); ++c) {
        if (corrections_[c].gain.empty()) {
            continue;
        }
        const Extent plane{.c = c, .z = TileCache::projection};
        const std::vector<double> gains = for_pairs<double>("", pairs, [&](std::size_t i) {
            const auto [first, second] = pairs[i];
            const Vector shift = placement.positions[second] - placement.positions[first];
            const double raw = seam_mismatch(cache_.view(set_.tiles[first], plane),
                                             cache_.view(set_.tiles[second], plane), shift);
            return std::log((raw + 1e-9) /
                            (seam_mismatch(view(first, plane), view(second, plane), shift) + 1e-9));
        });
        if (std::reduce(gains.begin(), gains.end()) <= 0) {
            corrections_[c] = {};
            illumination_[c] = "none: the estimate made the seams worse";
        }
    }
}

void Stitcher::settle_estimates() {
    const std::string& wanted = settings_.text("illumination");
    for (std::size_t c = 0; c < corrections_.size(); ++c) {
        if (wanted == "none" || !corrections_[c].gain.empty()) {
            continue;
        }
        if (set_.tiles.size() < least_tiles_for_illumination) {
            illumination_[c] = std::format("none: fewer than {} tiles", least_tiles_for_illumination);
            continue;
        }
        Correction estimate = std::move(sums_[c]).finish(std::bind_front(combine, std::ref(team_)));
        if (wanted == "auto" && holds_the_specimen(estimate, set_.layout.shape.x)) {
            illumination_[c] = "none: the specimen is too sparse";
            continue;
        }
        corrections_[c] = std::move(estimate);
        illumination_[c] = "estimated";
        on_trial_ = wanted == "auto";
    }
    sums_.clear();
}

Registration Stitcher::finish(std::vector<Pin> pins) {
    settle_estimates();
    cache_.set_capacity(memory().planes_while_matching());
    const RegistrationTask all = task(std::move(pins));

    if (settings_.text("method") == "none") {
        if (on_trial_) {
            Placement given{{}, all.nominal};
            for (const auto& [first, second] : overlapping_pairs(all.nominal, all.tile)) {
                given.seams.push_back({first, second});
            }
            drop_harmful_corrections(given);
        }
        return {{{}, all.nominal, std::vector<std::size_t>(all.nominal.size())}};
    }
    const Matcher matcher = [&](std::span<const Question> questions) { return match(questions); };
    Registration result = register_tiles(all, matcher);
    if (!on_trial_) {
        return result;
    }
    if (!result.failure.empty()) {
        Correction estimate = std::exchange(corrections_[channel_], {});
        result = register_tiles(all, matcher);
        corrections_[channel_] = std::move(estimate);
    }
    drop_harmful_corrections(result.placement);
    return corrections_[channel_].gain.empty() ? register_tiles(all, matcher) : result;
}

}  // namespace fccd::mosaic
