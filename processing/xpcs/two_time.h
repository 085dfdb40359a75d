#pragma once

#include <vector>

#include "processing/core/buffer.h"
#include "processing/core/image.h"
#include "processing/xpcs/events.h"
#include "processing/xpcs/qmap.h"

namespace fccd::xpcs {

struct TwoTimeMap {
    /// Of its dynamic bin.
    std::size_t label = 0;
    /// Symmetric. The rows and columns of missing frames are NaN, and the diagonal carries shot noise.
    Image correlation{};
};

/// The mean of each diagonal of the block of `size` times that starts at `first`, passing over NaN.
[[nodiscard]] std::vector<double> diagonal_means(const Image& map, std::size_t first, std::size_t size);

/// From text such as "2,5-7", or "all". Throws InputError for a label that the qmap lacks.
[[nodiscard]] std::vector<std::size_t> parse_labels(std::string_view text, std::size_t bins);

/// Two-time correlation of chosen bins, in bounded memory: when the maps are full, times are added in pairs.
class TwoTime {
public:
    struct Options {
        std::vector<std::size_t> labels{};
        std::size_t most_rows = 4096;
        /// For the maps of all shares together.
        std::size_t most_bytes = 2048 * mebibyte;
        Share share{};
    };

    /// `flat` is a factor for each pixel, or empty, and must outlive this. Throws InputError if the memory
    /// does not hold even the smallest maps.
    TwoTime(const Qmap& qmap, std::span<const float> flat, const Options& options);

    /// The next step of time, with its flat-fielded sum over each static bin.
    void add(const Events& events, std::span<const double> static_sums);

    /// The steps that make one row.
    [[nodiscard]] std::uint64_t steps_per_row() const { return steps_per_row_; }
    /// The maps of other shares are all zero. Only what is new since the last call is multiplied.
    [[nodiscard]] std::vector<TwoTimeMap> maps();

private:
    /// The pixels of a static bin, which lie together in every panel.
    struct Segment {
        std::size_t static_bin;
        std::size_t first_slot;
        std::size_t pixels;
        /// Of each row.
        std::vector<double> sums{};
    };

    struct Bin {
        std::size_t label;
        std::vector<Segment> segments{};
        /// For each panel, the squares of its products with all panels up to it.
        std::vector<AlignedVector<float>> products{};
    };

    void halve();
    void multiply(Bin& bin, std::size_t panels) const;
    [[nodiscard]] static Image normalised(const Bin& bin, std::size_t rows);

    std::span<const float> flat_;
    std::vector<Bin> bins_;
    std::vector<std::uint32_t> slot_of_pixel_;
    std::size_t slots_ = 0;
    std::size_t most_rows_;

    std::vector<AlignedVector<float>> panels_;
    std::uint64_t steps_ = 0;
    std::uint64_t steps_per_row_ = 1;
    /// The panels whose products are final.
    std::size_t settled_panels_ = 0;
};

}  // namespace fccd::xpcs
