#include "processing/laue/matching.h"

#include <algorithm>

namespace fccd::laue {

FreePeaks::FreePeaks(std::span<const Peak> peaks, const Detector& detector) : peaks_{peaks.size()} {
    for (std::uint32_t i = 0; i < peaks.size(); ++i) {
        if (const Vec3 normal = detector.normal_at(peaks[i].centre); !normal.has_nan()) {
            entries_.push_back({normal, peaks[i].centre, i});
        }
    }
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.normal.y; });
}

std::vector<Vec3> FreePeaks::normals() const {
    std::vector<Entry> ordered = entries_;
    std::ranges::sort(ordered, {}, &Entry::peak);
    std::vector<Vec3> normals(ordered.size());
    std::ranges::transform(ordered, normals.begin(), &Entry::normal);
    return normals;
}

std::vector<Match> FreePeaks::match(std::span<const Predicted> spots, double tolerance) const {
    struct Near {
        double distance;
        std::size_t spot;
        const Entry* entry;
    };
    std::vector<Near> pairs;
    for (std::size_t spot = 0; spot < spots.size(); ++spot) {
        const Vec3& normal = spots[spot].normal;
        auto entry = std::ranges::lower_bound(entries_, normal.y - tolerance, {},
                                              [](const Entry& each) { return each.normal.y; });
        for (; entry != entries_.end() && entry->normal.y <= normal.y + tolerance; ++entry) {
            if (const double distance = entry->normal.dist_sq(normal); distance <= tolerance * tolerance) {
                pairs.push_back({distance, spot, &*entry});
            }
        }
    }
    std::ranges::stable_sort(pairs, {}, &Near::distance);
    std::vector<bool> peak_taken(peaks_);
    std::vector<bool> spot_taken(spots.size());
    std::vector<Match> matches;
    for (const auto& [distance, spot, entry] : pairs) {
        if (!peak_taken[entry->peak] && !spot_taken[spot]) {
            peak_taken[entry->peak] = spot_taken[spot] = true;
            matches.push_back({entry->peak, entry->centre, spots[spot].hkl, spots[spot].energy_kev});
        }
    }
    std::ranges::sort(matches, {}, &Match::peak);
    return matches;
}

void FreePeaks::take(std::span<const Match> matches) {
    std::erase_if(entries_, [&](const Entry& entry) {
        return std::ranges::binary_search(matches, entry.peak, {}, &Match::peak);
    });
}

double surprise(std::size_t successes, std::size_t trials, double chance) {
    const auto n = static_cast<double>(trials);
    const auto m = static_cast<double>(successes);
    if (m <= n * chance || successes > trials) {
        return 0;
    }
    // The first term of the tail in logarithms, as it can be 1e-500, and the rest as multiples of it.
    double first = m * std::log(chance) + (n - m) * std::log1p(-chance);
    for (std::size_t i = 1; i <= successes; ++i) {
        first += std::log(static_cast<double>(trials - successes + i) / static_cast<double>(i));
    }
    double sum = 1;
    double term = 1;
    for (std::size_t k = successes; k < trials && term > 1e-12; ++k) {
        term *= static_cast<double>(trials - k) / static_cast<double>(k + 1) * chance / (1 - chance);
        sum += term;
    }
    return -(first + std::log(sum)) / std::numbers::ln10;
}

}  // namespace fccd::laue
