#include "processing/laue/indexer.h"

#include <algorithm>

#include "processing/core/text.h"
#include "processing/laue/orientation.h"

namespace fccd::laue {
namespace {

constexpr std::size_t fewest_spots = 6;
constexpr double suspect_score = 15;
/// Another phase that reaches this share of the score cannot be ruled out.
constexpr double rival_share = 0.9;

std::size_t unknowns_of(const Refinement& fit) {
    return fit.has_strain() ? 8 : 4;  // it takes two spots to fix a rotation
}

std::size_t peaks_in_common(const Candidate& first, const Candidate& second) {
    return std::ranges::count_if(first.matches, [&](const Match& match) {
        return std::ranges::binary_search(second.matches, match.peak, {}, &Match::peak);
    });
}

void add_spots(std::span<const Match> matches, std::uint16_t flags, Pattern& pattern) {
    for (const Match& match : matches) {
        pattern.spots.push_back({match.peak, static_cast<std::uint32_t>(pattern.grains.size()), match.hkl,
                                 match.outlier ? Spot::outlier : flags, static_cast<float>(match.energy_kev),
                                 static_cast<float>(match.residual_px)});
    }
}

}  // namespace

void Candidate::match(const Crystal& crystal, const Detector& detector, const FreePeaks& peaks,
                      double tolerance, std::size_t fitted) {
    const std::vector<Predicted> spots = crystal.reflections.predict(fit.ub, detector);
    predicted = spots.size();
    matches = peaks.match(spots, tolerance);
    const double chance = static_cast<double>(predicted) * std::numbers::pi * tolerance * tolerance /
                          detector.solid_angle_of_normals();
    const std::size_t given = std::min(fitted / 2, matches.size());
    score = surprise(matches.size() - given, peaks.size() - given, chance);
}

Indexer::Indexer(const Settings& settings, double tilt_degrees)
    : by_triplets_{settings.text("method") == "triplets"},
      tolerance_{settings.real("tolerance") * degree},
      brightest_{settings.count("brightest")},
      lowest_score_{settings.real("min_score")},
      most_grains_{settings.count("max_grains")},
      suspect_strain_{settings.real("suspect_strain")} {
    std::vector<Phase> phases = load_phases(settings.required("phase"));
    const std::vector<std::string_view> stiffnesses = split(settings.text("stiffness"), "/");
    if (!stiffnesses.empty() && stiffnesses.size() != phases.size()) {
        throw InputError{
            "--stiffness has {} sets of constants for {} phases. Separate them with /, and write none for a "
            "phase without",
            stiffnesses.size(), phases.size()};
    }
    if (stiffnesses.empty() && settings.flag("free_surface")) {
        throw InputError{"--free-surface changes only the stress, which needs --stiffness"};
    }
    for (std::size_t i = 0; i < phases.size(); ++i) {
        mechanics_.push_back({sample_frame(tilt_degrees), std::nullopt, settings.flag("free_surface")});
        if (!stiffnesses.empty() && trim(stiffnesses[i]) != "none") {
            mechanics_.back().stiffness = Stiffness::parse(stiffnesses[i], phases[i]);
        }
        crystals_.emplace_back(std::move(phases[i]), Band::parse(settings.text("energy")));
    }
}

std::vector<Phase> Indexer::phases() const {
    std::vector<Phase> phases(crystals_.size());
    std::ranges::transform(crystals_, phases.begin(), &Crystal::phase);
    return phases;
}

std::vector<Candidate> Indexer::propose(std::uint32_t phase, std::span<const Vec3> normals, std::size_t count,
                                        const FreePeaks& peaks, const Detector& detector) const {
    const Crystal& crystal = crystals_[phase];
    const auto explains = [&](const Mat33& rotation) {
        return peaks.match(crystal.reflections.predict(rotation, detector), 1.5 * tolerance_).size();
    };
    std::vector<Candidate> candidates;
    for (const Mat33& orientation : by_triplets_
                                        ? crystal.search.by_triplets(normals, count, tolerance_, explains)
                                        : crystal.search.by_pairs(normals, count, tolerance_)) {
        candidates.push_back(polish(phase, orientation, peaks, detector));
    }
    return candidates;
}

std::vector<Candidate> Indexer::rivals_of(const Candidate& leader, const FreePeaks& peaks,
                                          const Detector& detector) const {
    const Phase& own = crystals_[leader.phase].phase;
    std::vector<Candidate> rivals;
    // A twin or other relative of a real grain shares its spots of low order. Were it accepted, it would take
    // just those by which the real grain can be found.
    if (2 * leader.matches.size() < std::min(leader.predicted, peaks.size())) {
        std::vector<Match> by_order = leader.matches;
        std::ranges::stable_sort(by_order, {},
                                 [&](const Match& match) { return (own.b0 * match.indices()).length_sq(); });
        std::vector<Vec3> normals(by_order.size());
        std::ranges::transform(by_order, normals.begin(),
                               [&](const Match& match) { return detector.normal_at(match.seen); });
        const std::size_t count = std::min(brightest_ / 2 + 2, normals.size());
        normals.resize(count);
        FreePeaks others = peaks;
        others.take(leader.matches);
        std::ranges::copy(others.normals(), std::back_inserter(normals));
        rivals = propose(leader.phase, normals, count, peaks, detector);
    }
    // Cubic patterns differ only in which spots appear.
    for (std::uint32_t phase = 0; phase < crystals_.size(); ++phase) {
        if (phase != leader.phase && crystals_[phase].phase.cubic && own.cubic) {
            rivals.push_back(polish(phase, nearest_rotation(leader.fit.ub), peaks, detector));
        }
    }
    return rivals;
}

Candidate Indexer::polish(std::uint32_t phase, const Mat33& orientation, const FreePeaks& peaks,
                          const Detector& detector) const {
    const Crystal& crystal = crystals_[phase];
    Candidate candidate{phase, {orientation}};
    // At the widest tolerance too many matches are false to trust them with the strain.
    for (const double slack : {3.0, 1.5, 1.0, 1.0}) {
        candidate.match(crystal, detector, peaks, slack * tolerance_, 0);
        if (candidate.matches.size() < 4) {
            return {};
        }
        candidate.fit = refine(candidate.fit.ub, crystal.phase.b0, detector, candidate.matches,
                               slack < 3 && candidate.matches.size() >= fewest_for_strain);
    }
    candidate.fit.ub = candidate.fit.ub * nearest_symmetry(crystal.phase, candidate.fit.ub, {});
    candidate.match(crystal, detector, peaks, tolerance_, unknowns_of(candidate.fit));
    return candidate;
}

std::optional<Candidate> Indexer::next_grain(const FreePeaks& peaks, const Detector& detector,
                                             std::size_t count) const {
    std::vector<Candidate> candidates;
    for (std::uint32_t phase = 0; phase < crystals_.size(); ++phase) {
        std::ranges::move(propose(phase, peaks.normals(), count, peaks, detector),
                          std::back_inserter(candidates));
    }
    std::erase_if(candidates, [&](const Candidate& each) {
        return each.score < lowest_score_ || each.matches.size() < fewest_spots;
    });
    if (candidates.empty()) {
        return std::nullopt;
    }
    std::ranges::move(
        rivals_of(*std::ranges::max_element(candidates, {}, &Candidate::score), peaks, detector),
        std::back_inserter(candidates));
    Candidate best = *std::ranges::max_element(candidates, {}, &Candidate::score);
    best.ambiguous = std::ranges::any_of(candidates, [&](const Candidate& rival) {
        return rival.phase != best.phase && rival.score > rival_share * best.score &&
               2 * peaks_in_common(best, rival) > best.matches.size();
    });
    return best;
}

void Indexer::add_grain(Candidate& found, const FreePeaks& all_peaks, Pattern& pattern) const {
    const Crystal& crystal = crystals_[found.phase];
    const Detector& detector = pattern.point.detector;
    std::vector<Match>& own = found.matches;
    fit_without_outliers(own, [&] {
        found.fit = refine(found.fit.ub, crystal.phase.b0, detector, own, own.size() >= fewest_for_strain);
    });

    // A twin's spots coincide with its parent's. They are listed under both, but prove nothing.
    std::vector<Match> shared =
        all_peaks.match(crystal.reflections.predict(found.fit.ub, detector), tolerance_);
    std::erase_if(shared, [&](const Match& match) {
        return !std::ranges::contains(pattern.spots, match.peak, &Spot::peak) ||
               std::ranges::contains(own, match.hkl, &Match::hkl);
    });
    set_residuals(found.fit.ub * crystal.phase.b0, detector, shared);
    add_spots(own, 0, pattern);
    add_spots(shared, Spot::shared, pattern);

    Grain grain{.phase = found.phase,
                .spots = static_cast<std::uint32_t>(own.size() + shared.size()),
                .spots_shared = static_cast<std::uint32_t>(shared.size()),
                .spots_predicted = static_cast<std::uint32_t>(found.predicted),
                .residual_px = mean_residual(own),
                .score = found.score};
    for (const Match& match : own) {
        grain.intensity += pattern.peaks[match.peak].intensity;
    }
    set_strain(found.fit, crystal.phase, mechanics_[found.phase], grain);
    const auto is_large = [&](double component) { return std::abs(component) > suspect_strain_; };
    grain.doubts = (found.score < suspect_score ? Grain::low_score : 0) |
                   (std::ranges::any_of(grain.strain.crystal, is_large) ||
                            std::ranges::any_of(grain.strain.sample, is_large)
                        ? Grain::high_strain
                        : 0) |
                   (found.ambiguous ? Grain::ambiguous_phase : 0);
    const auto parent = std::ranges::find_if(pattern.grains, [&](const Grain& other) {
        return other.phase == grain.phase &&
               are_twins(crystal.phase, nearest_rotation(other.ub), nearest_rotation(grain.ub));
    });
    grain.twin_of =
        parent == pattern.grains.end() ? -1 : static_cast<std::int32_t>(parent - pattern.grains.begin());
    pattern.grains.push_back(grain);
}

std::optional<Candidate> Indexer::search(const FreePeaks& peaks, const Pattern& pattern) const {
    // The last step is costly, so it is kept for a pattern that is mostly unexplained.
    const std::size_t most = (2 * peaks.size() > pattern.peaks.size() ? 4 : 2) * brightest_;
    for (std::size_t count = brightest_; count <= most && peaks.size() >= fewest_spots; count *= 2) {
        if (auto found = next_grain(peaks, pattern.point.detector, count); found || count >= peaks.size()) {
            return found;
        }
    }
    return std::nullopt;
}

/// A twin, or another relative, of a real grain matches many of its peaks, and may be found before it. Such a
/// ghost has no significant peaks of its own.
bool Indexer::remove_ghosts(const Candidate& found, const FreePeaks& all_peaks, const Detector& detector,
                            std::vector<Candidate>& grains) const {
    Candidate whole = found;
    whole.match(crystals_[found.phase], detector, all_peaks, tolerance_, 0);
    return std::erase_if(grains, [&](const Candidate& earlier) {
               const double share = static_cast<double>(peaks_in_common(earlier, whole)) /
                                    static_cast<double>(earlier.matches.size());
               return whole.matches.size() > earlier.matches.size() && share > 0.5 &&
                      (1 - share) * earlier.score < lowest_score_;
           }) > 0;
}

void Indexer::index(Pattern& pattern) const {
    const Detector& detector = pattern.point.detector;
    const FreePeaks all_peaks{pattern.peaks, detector};
    FreePeaks free = all_peaks;
    std::vector<Candidate> grains;
    for (std::size_t round = 0; round < 2 * most_grains_ && grains.size() < most_grains_; ++round) {
        std::optional<Candidate> found = search(free, pattern);
        if (!found) {
            break;
        }
        if (remove_ghosts(*found, all_peaks, detector, grains)) {
            free = all_peaks;
            std::ranges::for_each(grains, [&](const Candidate& grain) { free.take(grain.matches); });
            if (Candidate again = polish(found->phase, found->fit.ub, free, detector);
                again.matches.size() >= found->matches.size()) {
                again.ambiguous = found->ambiguous;
                found = std::move(again);
            }
        }
        free.take(found->matches);
        grains.push_back(std::move(*found));
    }
    for (Candidate& grain : grains) {
        add_grain(grain, all_peaks, pattern);
    }
}

}  // namespace fccd::laue
