#pragma once

#include "processing/laue/peak_fit.h"

namespace fccd::laue {

/// From an image to its fitted peaks.
class PeakSearch {
public:
    struct Result {
        /// The brightest first. They do not depend on the number of threads.
        std::vector<Peak> peaks{};
        /// The local maxima that were fitted.
        std::size_t candidates = 0;
        /// Whether there were more than the most that are kept.
        bool truncated = false;
        /// Whether so much of the image is saturated that it was not searched.
        bool saturated = false;
        float noise = 0;
        float threshold = 0;
    };

    explicit PeakSearch(const Settings& settings);

    [[nodiscard]] Result find(const DetectorImage& image) const;

private:
    struct Bright;

    [[nodiscard]] static std::vector<Bright> bright_pixels(const Excess& excess, float threshold);
    static void join_blobs(std::vector<Bright>& pixels);
    [[nodiscard]] std::vector<Bright> candidates(const Excess& excess, float threshold) const;
    [[nodiscard]] std::vector<Peak> fit_all(const Excess& excess, std::span<const Bright> maxima) const;

    Background::Options background_;
    PeakFitOptions fit_;
    float sigmas_;
    float threshold_;
    std::size_t fewest_pixels_;
    double separation_;
    std::size_t most_peaks_;
    std::size_t threads_;
};

/// Puts the brightest first, and equals in the order of their positions.
void sort_by_intensity(std::vector<Peak>& peaks);

}  // namespace fccd::laue
