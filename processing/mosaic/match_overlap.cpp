#include <map>
#include <numeric>
#include <utility>

#include "processing/mosaic/correlation.h"
#include "processing/mosaic/match.h"

namespace fccd::mosaic {
namespace {

using Verdict = Match::Verdict;

/// A sure peak has this many times the merit of any other.
constexpr double sure_lead = 1.8;
/// Peaks of the binned search that are followed up at full size.
constexpr std::size_t followed_peaks = 4;
/// Dust and the sensor's pattern match at no shift at all.
constexpr Index pattern_reach = 12;

struct Peak {
    Index x = 0;
    Index y = 0;
    double ncc = 0;
    double merit = 0;

    [[nodiscard]] Vector shift() const { return {static_cast<double>(x), static_cast<double>(y)}; }
};

/// A small overlap reaches a high NCC by chance more easily.
double merit_of(double ncc, Index pixels) {
    return std::atanh(std::clamp(ncc, 0.0, 0.999)) * std::sqrt(std::sqrt(static_cast<double>(pixels)));
}

/// Finds peaks in binned strips, where the transforms are cheap, and climbs them at full size.
class PeakSearch {
public:
    PeakSearch(const Strips& strips, const Box& tile, const Search& search) : strips_{strips} {
        const Box expected = tile & tile.moved(search.expected);
        if (search.radius == Search::anywhere) {
            shifts_ = {1 - tile.right, 1 - tile.bottom, tile.right, tile.bottom};
            least_pixels_ = tile.area() / 50;
        } else {
            shifts_ = Box{0, 0, 1, 1}.grown(search.radius).moved(search.expected);
            least_pixels_ = std::max(std::min(expected.area() / 4, tile.area() / 50),
                                     3 * std::min(tile.right, tile.bottom));
        }
        if (search.radius == Search::anywhere || search.expected.length() > 2 * pattern_reach) {
            barred_ = Box{0, 0, 1, 1}.grown(pattern_reach);
        }
    }

    /// The best first.
    [[nodiscard]] std::vector<Peak> peaks() {
        std::vector<Peak> peaks = binned_peaks();
        const auto by_merit = [&] { std::ranges::stable_sort(peaks, std::greater{}, &Peak::merit); };
        by_merit();
        peaks.resize(std::min(peaks.size(), followed_peaks));
        for (double best = 0; Peak& peak : peaks) {
            if (peak.merit > best / sure_lead) {
                peak = climb(peak);
                best = std::max(best, peak.merit);
            }
        }
        by_merit();
        return peaks;
    }

    [[nodiscard]] Peak climb(Peak peak) {
        peak.ncc = -1;
        for (Peak from{.ncc = -2}; peak.ncc > from.ncc;) {
            from = peak;
            for (Index i = 0; i < 9; ++i) {
                const Index x = from.x + i % 3 - 1;
                const Index y = from.y + i / 3 - 1;
                if (const double ncc = ncc_at(x, y); ncc > peak.ncc) {
                    peak = {x, y, ncc};
                }
            }
        }
        peak.merit = merit_of(peak.ncc, pixels_at(peak.x, peak.y));
        return peak;
    }

    /// To a fraction of a pixel. Not finite if the peak is on the edge of the search.
    [[nodiscard]] Vector summit(const Peak& peak) {
        const auto vertex = [&](Index x, Index y) {
            return vertex_of(ncc_at(peak.x - x, peak.y - y), peak.ncc, ncc_at(peak.x + x, peak.y + y));
        };
        return peak.shift() + Vector{vertex(1, 0), vertex(0, 1)};
    }

private:
    /// NaN outside the search.
    [[nodiscard]] double ncc_at(Index x, Index y) {
        const auto [place, is_new] = known_.try_emplace({x, y}, NAN);
        if (is_new && shifts_.contains(x, y) && !barred_.contains(x, y) && pixels_at(x, y) >= least_pixels_) {
            place->second = sum_overlap(strips_.first, strips_.second, x, y, strips_.first.box).ncc();
        }
        return place->second;
    }

    [[nodiscard]] Index pixels_at(Index x, Index y) const {
        return (strips_.first.box & strips_.second.box.moved(x, y)).area();
    }

    [[nodiscard]] std::vector<Peak> binned_peaks() const {
        Index factor = 2;
        while (factor < 8 && strips_.first.box.area() > factor * factor * 256 * 256) {
            factor *= 2;
        }
        const Index left = strips_.first.box.left - strips_.second.box.left;
        const Index top = strips_.first.box.top - strips_.second.box.top;
        const auto coarse = [&](Index shift) {
            return static_cast<Index>(std::floor(static_cast<double>(shift) / static_cast<double>(factor)));
        };
        const Box shifts{coarse(shifts_.left - left + factor - 1), coarse(shifts_.top - top + factor - 1),
                         coarse(shifts_.right - 1 - left) + 1, coarse(shifts_.bottom - 1 - top) + 1};
        const Patch map = correlate(binned(strips_.first, factor), binned(strips_.second, factor), shifts,
                                    least_pixels_ / (factor * factor));
        std::vector<Peak> peaks;
        for (Index y = shifts.top; y < shifts.bottom; ++y) {
            for (Index x = shifts.left; x < shifts.right; ++x) {
                const Peak peak{left + x * factor, top + y * factor, *map.at(x, y)};
                if (peak.ncc > 0 && is_summit(map, x, y) && !barred_.contains(peak.x, peak.y)) {
                    peaks.push_back(peak);
                    peaks.back().merit = merit_of(peak.ncc, pixels_at(peak.x, peak.y));
                }
            }
        }
        return peaks;
    }

    [[nodiscard]] static bool is_summit(const Patch& map, Index x, Index y) {
        const Box around = Box{x, y, x + 1, y + 1}.grown(1) & map.box;
        for (Index row = around.top; row < around.bottom; ++row) {
            for (Index column = around.left; column < around.right; ++column) {
                if (*map.at(column, row) > *map.at(x, y)) {
                    return false;
                }
            }
        }
        return true;
    }

    const Strips& strips_;
    Box shifts_;
    Box barred_;
    Index least_pixels_ = 0;
    std::map<std::pair<Index, Index>, double> known_;
};

/// Whether a short stretch of the overlap gives nearly all of the correlation.
bool rests_on_one_spot(const Strips& strips, const Peak& peak) {
    const Box shared = strips.first.box & strips.second.box.moved(peak.x, peak.y);
    const bool upright = shared.rows() > shared.columns();
    std::vector<double> up_to(std::max(shared.rows(), shared.columns()) + 1);
    for (Index y = 0; y < shared.rows(); ++y) {
        const float* a = strips.first.at(shared.left, shared.top + y);
        const float* b = strips.second.at(shared.left - peak.x, shared.top + y - peak.y);
        if (upright) {
            up_to[y + 1] = std::transform_reduce(a, a + shared.columns(), b, 0.0F);
        }
        for (Index x = 0; !upright && x < shared.columns(); ++x) {
            up_to[x + 1] += a[x] * b[x];
        }
    }
    std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
    const std::size_t stretch = std::min<std::size_t>(40, up_to.size() / 4);
    for (std::size_t i = stretch; i < up_to.size(); ++i) {
        if (up_to[i] - up_to[i - stretch] > 0.8 * up_to.back()) {
            return true;
        }
    }
    return false;
}

/// Two different spots can only be paired by a shift that is out by the overlap's width or more.
bool is_too_near_for_two_spots(const Box& tile, const Search& search, Vector shift) {
    const Box expected = tile & tile.moved(search.expected);
    return search.radius != Search::anywhere &&
           (shift - search.expected).length() <
               0.7 * static_cast<double>(std::min(expected.columns(), expected.rows()));
}

/// Near a tile's edge the filter sees less than it does at the same place in the other tile, which drags the
/// peak along any strong contour. So the overlap alone is filtered again, with the same edges in both.
void polish(const TileView& first, const TileView& second, Peak peak, Match& match) {
    constexpr Index reach = 4;
    for (int round = 0; round < 3; ++round) {
        const Strips overlap{first, second, {peak.shift(), 0}};
        PeakSearch surface{overlap, first.box, {peak.shift(), reach}};
        const Peak from = std::exchange(peak, surface.climb(peak));
        if (!std::isfinite(surface.summit(peak).length())) {
            return;
        }
        match.shift = surface.summit(peak);
        match.score = peak.ncc;
        if (peak.x == from.x && peak.y == from.y) {
            return;
        }
    }
}

}  // namespace

Strips::Strips(const TileView& first_tile, const TileView& second_tile, const Search& search) {
    const Box tile = first_tile.box;
    const Vector expected = search.radius == Search::anywhere ? Vector{} : search.expected;
    const Index reach = std::max<Index>(search.radius, 0);
    first = first_tile.crop(tile.moved(expected).grown(reach));
    second = second_tile.crop(tile.moved(expected * -1).grown(reach));
    if (first.values.empty() || second.values.empty()) {
        return;
    }
    const double first_noise = band_pass(first);
    const double second_noise = band_pass(second);
    const OverlapSums sums = sum_overlap(first, second, std::lrint(expected.x), std::lrint(expected.y), tile);
    if (sums.count > 0) {
        // White noise leaves a tenth as much power in the band as above it.
        constexpr double textured_share = 0.4;
        match.contrast = std::sqrt(std::min(sums.first_squared, sums.second_squared) / sums.count);
        match.textured = sums.first_squared > textured_share * first_noise * sums.count &&
                         sums.second_squared > textured_share * second_noise * sums.count;
    }
}

Match match_overlap(const TileView& first, const TileView& second, const Search& search) {
    const Strips strips{first, second, search};
    Match match = strips.match;
    PeakSearch surface{strips, first.box, search};
    const std::vector<Peak> peaks = strips.first.values.empty() ? std::vector<Peak>{} : surface.peaks();
    if (peaks.empty() || peaks.front().ncc <= 0) {
        return match;
    }
    const Peak& best = peaks.front();
    const bool inside = std::isfinite(surface.summit(best).length());
    match.shift = inside ? surface.summit(best) : best.shift();
    match.score = best.ncc;
    const bool has_rival = std::ranges::any_of(peaks, [&](const Peak& other) {
        return std::max(std::abs(other.x - best.x), std::abs(other.y - best.y)) > 3 &&
               other.merit * sure_lead > best.merit;
    });
    if (best.ncc < Match::least_ncc) {
        match.verdict = Verdict::weak;
    } else if (!inside) {
        match.verdict = Verdict::on_edge;
    } else if (has_rival) {
        match.verdict = Verdict::ambiguous;
    } else if (rests_on_one_spot(strips, best)) {
        match.verdict =
            is_too_near_for_two_spots(first.box, search, match.shift) ? Verdict::sure : Verdict::lone_spot;
    } else {
        match.verdict = Verdict::sure;
        match.compelling = best.ncc >= Match::compelling_ncc;
    }
    if (match.plausible()) {
        polish(first, second, best, match);
    }
    return match;
}

double seam_mismatch(const TileView& first, const TileView& second, Vector shift) {
    const Patch a = first.crop(first.box.moved(shift));
    const Patch b = second.crop(first.box.moved(shift * -1));
    double squares = 0;
    double spread = 0;
    const auto mean = [](const Patch& patch) {
        return std::reduce(patch.values.begin(), patch.values.end(), 0.0) /
               static_cast<double>(patch.values.size());
    };
    const Vector means{mean(a), mean(b)};
#pragma omp simd reduction(+ : squares, spread)
    for (std::size_t i = 0; i < a.values.size(); ++i) {
        const double x = a.values[i];
        const double y = b.values[i];
        squares += (x - y) * (x - y);
        spread += (x - means.x) * (x - means.x) + (y - means.y) * (y - means.y);
    }
    return spread > 0 ? squares / spread : 0;
}

}  // namespace fccd::mosaic
