#include <numeric>

#include "processing/mosaic/correlation.h"
#include "processing/mosaic/match.h"

namespace fccd::mosaic {
namespace {

constexpr std::size_t features = 32;
constexpr Index window_reach = 7;
constexpr float least_ncc = 0.7F;
constexpr Index least_votes = 3;
constexpr Index sure_votes = 6;

/// The windows about the strongest gradients, none of whose centres is in another's.
std::vector<Box> strongest_windows(const TileView& tile, const Box& overlap) {
    Patch strength{overlap & tile.box.grown(-window_reach)};
    const Box& box = strength.box;
    const Patch image = tile.crop(box.grown(1));
    for (Index y = box.top; y < box.bottom; ++y) {
        for (Index x = box.left; x < box.right; ++x) {
            const auto at = [&](Index right, Index down) { return *image.at(x + right, y + down); };
            const float across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
            const float down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
            *strength.at(x, y) = across * across + down * down;
        }
    }
    std::vector<Box> windows;
    while (windows.size() < features) {
        const auto best = std::ranges::max_element(strength.values);
        if (best == strength.values.end() || *best <= 0) {
            break;
        }
        const Index place = best - strength.values.begin();
        windows.push_back(Box{0, 0, 1, 1}
                              .moved(box.left + place % box.columns(), box.top + place / box.columns())
                              .grown(window_reach));
        const Box taken = windows.back() & box;
        for (Index y = taken.top; y < taken.bottom; ++y) {
            std::fill_n(strength.at(taken.left, y), taken.columns(), 0.0F);
        }
    }
    return windows;
}

Patch without_mean(Patch patch) {
    const double sum = std::reduce(patch.values.begin(), patch.values.end(), 0.0);
    for (float& value : patch.values) {
        value -= static_cast<float>(sum / static_cast<double>(patch.values.size()));
    }
    return patch;
}

}  // namespace

Match match_features(const TileView& first, const TileView& second, const Search& search) {
    Match match = Strips{first, second, search}.match;
    const Box shifts = Box{0, 0, 1, 1}.grown(search.radius).moved(search.expected);
    std::vector<std::pair<Index, Index>> votes;
    for (const Box& window : strongest_windows(first, first.box.moved(search.expected))) {
        const Patch region = second.crop(window.moved(search.expected * -1).grown(search.radius));
        const Patch map =
            correlate(without_mean(first.crop(window)), without_mean(region), shifts, window.area());
        const auto best =
            std::ranges::max_element(map.values, {}, [](float ncc) { return std::fmax(ncc, 0.0F); });
        if (const Index place = best - map.values.begin(); *best >= least_ncc) {
            votes.emplace_back(shifts.left + place % shifts.columns(), shifts.top + place / shifts.columns());
        }
    }
    if (votes.empty()) {
        return match;
    }
    const auto support = [&](const std::pair<Index, Index>& shift) {
        const auto near = [&](const std::pair<Index, Index>& vote) {
            return std::abs(vote.first - shift.first) <= 1 && std::abs(vote.second - shift.second) <= 1;
        };
        return std::pair{std::ranges::count_if(votes, near), std::ranges::count(votes, shift)};
    };
    const auto [x, y] = std::ranges::max(votes, {}, support);
    const Index count = support({x, y}).first;
    match.shift = {static_cast<double>(x), static_cast<double>(y)};
    match.score = static_cast<double>(count);
    match.compelling = count >= 2 * sure_votes;
    using enum Match::Verdict;
    if (count < least_votes) {
        match.verdict = weak;
    } else if (!shifts.grown(-1).contains(x, y)) {
        match.verdict = on_edge;
    } else {
        match.verdict = count < sure_votes ? ambiguous : sure;
    }
    return match;
}

}  // namespace fccd::mosaic
