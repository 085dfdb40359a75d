#pragma once

#include <vector>

#include "processing/xpcs/events.h"
#include "processing/xpcs/qmap.h"

namespace fccd::xpcs {

/// Means over the frames that are present. NaN where there are none.
struct StaticResults {
    static constexpr std::size_t spans = 10;

    /// Of each pixel, and 0 where it is in no bin.
    std::vector<float> saxs_2d;
    /// Of each static bin.
    std::vector<double> saxs_1d;
    /// `saxs_1d` for each of `spans` equal spans of time.
    std::vector<double> stability;
    /// Of all valid pixels, for each step of time.
    std::vector<float> intensity;
    /// The greatest share by which a dynamic bin's intensity in one span differs from its mean, less four
    /// times its noise.
    double drift = 0;
};

/// Follows the intensity of each static bin through time.
class Statics {
public:
    /// `flat` is a factor for each pixel, or empty. It and `qmap` must outlive this.
    Statics(const Qmap& qmap, std::span<const float> flat);

    /// Sums `events` over each static bin, and returns their mean over all valid pixels.
    double measure(const Events& events);
    /// Those of the last `measure`.
    [[nodiscard]] std::span<const double> sums() const { return std::span{sums_}.subspan(1); }
    /// Takes the last `measure` as the next step of time, in which so many `frames` are present.
    void record(std::size_t frames);

    [[nodiscard]] StaticResults results(std::span<const double> pixel_sums) const;

private:
    struct Slice {
        std::vector<double> sums;
        double frames = 0;

        Slice& operator+=(const Slice& other);
    };

    [[nodiscard]] Slice joined(std::size_t first, std::size_t count) const;
    [[nodiscard]] std::vector<double> by_dynamic_bin(const Slice& slice) const;
    [[nodiscard]] double drift(std::span<const Slice> spans, std::size_t slices_per_span) const;

    const Qmap& qmap_;
    std::span<const float> flat_;
    std::vector<std::size_t> sizes_;
    double valid_pixels_;
    /// By label, so the first is that of the pixels in no bin.
    std::vector<double> sums_;
    double mean_ = 0;

    /// The run's length is not known, so time is cut finely, and slices are joined in pairs as it goes on.
    std::vector<Slice> slices_;
    std::size_t steps_per_slice_ = 1;
    std::vector<float> intensity_;
};

/// Of the values that are not NaN. NaN if there are none.
[[nodiscard]] double median(std::vector<double> values);

}  // namespace fccd::xpcs
