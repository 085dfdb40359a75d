#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

/// The multi-tau correlator's work on one strip of pixels, compiled for each SIMD target.
///
/// A *row* is one value for each pixel of the strip. With S a level's bins, n the frames present in each
/// and `full` the frames in a whole one, the sums over the pairs at lag k are
///
///     products = Σ S[j] S[j+k]
///     past     = full (total - the last k bins) - Σ (full - n[j+k]) S[j]
///     future   = full total - Σ (full - n[j]) S[j+k],   with n = 0 before the start
///
/// so only bins that lack frames cost more than the products.
namespace fccd::xpcs::strip {

inline constexpr std::size_t pixels = 8;

struct Event {
    /// The time within the block, above `place_bits` that hold the pixel's place in its tile.
    std::uint32_t place;
    float value;
};
inline constexpr unsigned place_bits = 10;

/// Adds `weight` times the bin at `time` to the sum of the level's lag number `lag`.
struct Correction {
    std::int32_t time;
    std::uint32_t lag;
    double weight;
};

/// What one block does to one level. Times count from the block's first new bin.
struct Level {
    std::size_t first_lag = 0;
    std::size_t lags = 0;
    double full = 0;
    std::size_t new_bins = 0;
    /// Older bins that the next level has not taken yet.
    std::size_t carried = 0;
    std::vector<Correction> past_corrections{};
    std::vector<Correction> future_corrections{};
    /// Σ n[j] n[j+k] for each lag that has a pair of bins.
    std::vector<double> pairs{};

    /// `state_rows` rows for each strip: the latest bins, the total, the products, the future's corrections.
    double* state = nullptr;
    /// `lags` rows for each strip. Null while no frame has been missing.
    double* past = nullptr;

    [[nodiscard]] std::size_t state_rows(std::size_t history) const { return history + 1 + 2 * lags; }
};

struct Block {
    /// How many of a level's latest bins are kept, which is its longest lag.
    std::size_t history = 0;
    std::span<const Level> levels;
    /// The factor on each time's values.
    std::span<const double> scale;
    /// Each has a row for each time, and twice `history` more. All but the first `history` are zero between
    /// calls.
    double* bins = nullptr;
    double* coarser_bins = nullptr;
    /// Each with as many entries.
    std::uint32_t* times = nullptr;
    std::uint32_t* coarser_times = nullptr;
};

/// Takes the `events` of a block, in order of time, into the state of strip number `strip`.
void advance(const Block& block, std::size_t strip, std::span<const Event> events);

/// What is summed over pixels for each delay. The last two are of x - 1, with x one pixel's own g2.
enum Sum : std::uint8_t { products, past, future, excess, excess_squared, sum_count };

/// Adds to `sum_count` rows for each delay. `flat` is the strip's flat field, 0 where it has no pixel.
void add_to_sums(const Block& block, std::size_t strip, const double* flat, double* sums);

}  // namespace fccd::xpcs::strip
