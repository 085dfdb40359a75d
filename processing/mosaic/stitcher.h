#pragma once

#include <set>

#include "processing/core/settings.h"
#include "processing/core/team.h"
#include "processing/mosaic/illumination.h"
#include "processing/mosaic/memory_plan.h"
#include "processing/mosaic/registration.h"
#include "processing/mosaic/tile_cache.h"

namespace fccd::mosaic {

/// One rank's part in correcting and registering tiles. Every rank of the team makes the same calls, and gets
/// the same answers.
class Stitcher {
public:
    /// For tiles of the layout of `first`. Unless the set may grow, it is all of them. Throws InputError if
    /// the settings do not fit.
    Stitcher(const Settings& settings, Team& team, const TileSet& first, bool may_grow);

    /// Reads and projects those that are new.
    void take(TileSet set);
    /// Matches the pairs that there are so far. Gives how many are sure, and how many there are.
    [[nodiscard]] std::pair<std::size_t, std::size_t> match_so_far();
    /// Once all tiles are in.
    [[nodiscard]] Registration finish(std::vector<Pin> pins);

    [[nodiscard]] const TileSet& set() const { return set_; }
    [[nodiscard]] MemoryPlan memory() const;
    [[nodiscard]] TileCache& cache() { return cache_; }
    /// Corrected.
    [[nodiscard]] TileView view(std::size_t tile, const Extent& plane);
    /// For each channel, what was done about its illumination.
    [[nodiscard]] const std::vector<std::string>& illumination() const { return illumination_; }

private:
    /// The tiles' ids, the search in whole pixels, and whether the tiles were corrected.
    using Asked = std::tuple<std::size_t, std::size_t, Index, Index, Index, bool>;

    void load_frames();
    void settle_estimates();
    [[nodiscard]] RegistrationTask task(std::vector<Pin> pins) const;
    [[nodiscard]] std::vector<Match> match(std::span<const Question> questions);
    void drop_harmful_corrections(const Placement& placement);
    /// `work(i)` for each of the `pairs`, dealt out in blocks of neighbours.
    template <typename Result, typename Work>
    [[nodiscard]] std::vector<Result> for_pairs(std::string_view doing, std::span<const TilePair> pairs,
                                                Work work);

    const Settings& settings_;
    Team& team_;
    TileSet set_;
    std::size_t channel_;
    TileCache cache_;
    bool estimates_ = false;
    bool corrects_ = false;
    /// Whether there are estimates that must still show that they improve the seams.
    bool on_trial_ = false;
    std::set<std::size_t> surveyed_;
    std::vector<IlluminationSums> sums_;
    std::vector<Correction> corrections_;
    std::vector<std::string> illumination_;
    std::map<Asked, Match> answers_;
    bool quiet_ = false;
};

}  // namespace fccd::mosaic
