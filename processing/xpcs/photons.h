#pragma once

#include <limits>
#include <span>
#include <vector>

#include "processing/core/settings.h"
#include "processing/xpcs/events.h"
#include "processing/xpcs/qmap.h"

namespace fccd::xpcs {

struct PhotonOptions {
    /// Holds its low end, but not its high one.
    struct Range {
        float low = 0;
        float high = std::numeric_limits<float>::infinity();
    };

    Range seed{};
    Range sum{};
    Range spread{};
    /// How many of the 3x3 pixels make a cluster.
    std::size_t pixels = 3;
    /// Whether two equal neighbours are both seeds, as in csxtools. Otherwise the lower index is.
    bool both_ties = false;
    /// 0 leaves each cluster as its sum.
    double adu_per_photon = 0;

    [[nodiscard]] static PhotonOptions from(const Settings& settings);
    /// Turns clusters into whole photons, and drops those that round to none.
    void count(std::span<const std::uint32_t> seeds, std::span<const float> sums, Events& photons) const;
};

/// Bin i counts the clusters whose sum rounds to i. The last also counts all that are greater.
class PhotonHistogram {
public:
    static constexpr std::size_t bins = 4096;

    void add(std::span<const float> sums);
    [[nodiscard]] const std::vector<double>& counts() const { return counts_; }
    /// The middle of the highest peak, which calibrates `adu_per_photon`. NaN if there are no clusters.
    [[nodiscard]] double peak() const;

private:
    std::vector<double> counts_ = std::vector<double>(bins);
};

/// Marks as bad the pixels of the border. They hold no seed, so within a bin they would pass for contrast.
void mark_border(Shape shape, std::vector<std::uint32_t>& bad_pixels);

/// Finds single photons by csxtools' rule: a local maximum, summed with its brightest neighbours.
///
/// Photons in touching pixels merge, so this suits only frames in which few pixels are hit.
class PhotonCounter {
public:
    PhotonCounter(Shape shape, const PhotonOptions& options) : shape_{shape}, options_{options} {}

    /// `image` is dark-subtracted, with no threshold. Returns the clusters' sums at their seeds, in ascending
    /// order, until the next call. The image's border holds no seed, and a NaN counts as 0.
    const Events& clusters(std::span<const float> image);
    /// The same for a frame that has been thresholded, and so lacks the faint edges of its clusters.
    const Events& clusters(const Events& thresholded);

    [[nodiscard]] const PhotonOptions& options() const { return options_; }

private:
    Shape shape_;
    PhotonOptions options_;
    std::vector<std::uint32_t> candidates_;
    std::vector<float> image_;
    Events clusters_;
};

}  // namespace fccd::xpcs
