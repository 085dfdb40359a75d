#pragma once

#include <vector>

#include "processing/core/buffer.h"
#include "processing/xpcs/events.h"
#include "processing/xpcs/qmap.h"
#include "processing/xpcs/strip_kernel.h"

namespace fccd::xpcs {

/// What a correlator has found in its share of the pixels. All else is zero, so shares combine by addition.
struct MultiTauSums {
    /// In steps of time.
    std::vector<double> delays;
    /// The pairs of frames behind each delay.
    std::vector<double> pairs;
    /// By static bin, then delay, then `strip::Sum`.
    std::vector<double> by_bin;
    /// Each pixel's sum over time, with the flat field but without any scale.
    std::vector<double> by_pixel;
};

/// By delay, then dynamic bin. NaN where there is no answer.
struct Correlation {
    std::vector<double> g2;
    std::vector<double> error;
};

[[nodiscard]] Correlation normalise(const MultiTauSums& sums, const Qmap& qmap);

/// Multi-tau correlation of a stream whose length need not be known, and in which frames may be missing.
///
/// Events wait, sorted into tiles of pixels, until a block of memory is full. Each strip of a tile then goes
/// through the whole block at once, so its sums are fetched once for hundreds of frames. A run that fits in
/// one block needs no sums for each pixel at all. Whole numbers give the same result however blocks fall.
class MultiTau {
public:
    struct Options {
        std::size_t delays_per_level = 4;
        /// The frames in a step of time of which none is missing.
        std::size_t frames_per_step = 1;
        std::size_t block_bytes = 256 * mebibyte;
        Share share{};
    };

    /// `flat` is a factor for each pixel, or empty.
    MultiTau(const Qmap& qmap, std::span<const float> flat, const Options& options);

    /// The next step of time: the sum of the `frames` that are present in it, to be multiplied by `scale`.
    /// Throws Error if the sums outgrow half of the host's memory.
    void add(const Events& events, std::size_t frames, double scale = 1);

    /// After a call with `last`, no other may follow.
    [[nodiscard]] MultiTauSums sums(bool last);

private:
    struct Level {
        std::uint64_t bins = 0;
        /// The frames present in the latest bins, and then in the block's.
        std::vector<double> present;
        std::vector<double> pairs;
        AlignedVector<double> state{};
        AlignedVector<double> past{};
    };

    void lay_out_pixels(const Qmap& qmap, std::span<const float> flat);
    [[nodiscard]] std::uint32_t new_chunk(std::size_t tile);
    void add_level();
    /// Moves the levels' own counts on by the block, and says what each strip has to do.
    [[nodiscard]] std::vector<strip::Level> plan_block();
    /// Gives each level memory for this many strips.
    void attach_state(std::vector<strip::Level>& plan, std::size_t strips);
    /// Leaves the tile's events in `sorted_`, strip by strip.
    void sort_tile(std::size_t tile);
    /// Without `keep`, the state is dropped strip by strip. `sums` may be null.
    void run_block(bool keep, MultiTauSums* sums);
    void finish_bin(std::size_t strip, std::span<double> rows, MultiTauSums& sums) const;

    Options options_;
    std::size_t history_;
    std::size_t static_bins_;

    /// A pixel's slot is its place when sorted by static bin, with each bin padded to whole strips.
    std::vector<std::uint32_t> slot_of_pixel_;
    std::vector<std::uint32_t> bin_of_strip_;
    AlignedVector<double> flat_of_slot_;
    std::vector<double> sum_of_slot_;

    /// Each tile's events lie in chunks of the arena, and its cursor is where the next one goes.
    Buffer arena_;
    std::size_t arena_used_ = 0;
    std::vector<std::vector<std::uint32_t>> chunks_;
    std::vector<std::uint32_t> cursors_;
    std::vector<double> scale_;

    std::vector<Level> levels_;
    bool has_state_ = false;
    Buffer sorted_;
    std::vector<std::uint32_t> strip_ends_;
};

}  // namespace fccd::xpcs
