#pragma once

#include <deque>

#include "processing/core/settings.h"
#include "processing/laue/orientation_search.h"
#include "processing/laue/strain.h"

namespace fccd::laue {

/// A phase with the tables that are made for it once. It cannot move, as they refer to it.
struct Crystal {
    Crystal(Phase from, Band band) : phase{std::move(from)}, reflections{phase, band} {}
    Crystal(const Crystal&) = delete;
    Crystal& operator=(const Crystal&) = delete;
    ~Crystal() = default;

    Phase phase;
    Reflections reflections;
    OrientationSearch search{phase, reflections};
};

/// An orientation, fitted to the free peaks that it explains.
struct Candidate {
    std::uint32_t phase = 0;
    Refinement fit{};
    std::vector<Match> matches{};
    std::size_t predicted = 0;
    double score = 0;
    bool ambiguous = false;

    /// Matches its spots within `tolerance` radians, and scores that against chance. `fitted` parameters
    /// could have been bent to fit, so half as many matches do not count.
    void match(const Crystal& crystal, const Detector& detector, const FreePeaks& peaks, double tolerance,
               std::size_t fitted);
};

/// From peaks to grains with their strains. Thread-safe.
class Indexer {
public:
    /// Throws InputError for a bad phase or setting.
    Indexer(const Settings& settings, double tilt_degrees);

    /// Fills in the grains and spots of a pattern from its peaks and its detector.
    void index(Pattern& pattern) const;

    [[nodiscard]] std::vector<Phase> phases() const;

private:
    [[nodiscard]] std::optional<Candidate> next_grain(const FreePeaks& peaks, const Detector& detector,
                                                      std::size_t count) const;
    [[nodiscard]] std::vector<Candidate> propose(std::uint32_t phase, std::span<const Vec3> normals,
                                                 std::size_t count, const FreePeaks& peaks,
                                                 const Detector& detector) const;
    /// Other explanations of the peaks that `leader` explains.
    [[nodiscard]] std::vector<Candidate> rivals_of(const Candidate& leader, const FreePeaks& peaks,
                                                   const Detector& detector) const;
    [[nodiscard]] Candidate polish(std::uint32_t phase, const Mat33& orientation, const FreePeaks& peaks,
                                   const Detector& detector) const;
    /// Searches ever more of the brightest peaks until there is a grain.
    [[nodiscard]] std::optional<Candidate> search(const FreePeaks& peaks, const Pattern& pattern) const;
    /// True if it removed any.
    bool remove_ghosts(const Candidate& found, const FreePeaks& all_peaks, const Detector& detector,
                       std::vector<Candidate>& grains) const;
    void add_grain(Candidate& found, const FreePeaks& all_peaks, Pattern& pattern) const;

    std::deque<Crystal> crystals_;
    std::vector<Mechanics> mechanics_;
    bool by_triplets_;
    double tolerance_;
    std::size_t brightest_;
    double lowest_score_;
    std::size_t most_grains_;
    double suspect_strain_;
};

}  // namespace fccd::laue
