#pragma once

#include <cstdint>

#include "processing/mosaic/pixels.h"

namespace fccd::mosaic {

/// Where to look for the second tile's first pixel, in the first tile's coordinates.
struct Search {
    Vector expected;
    /// Along each axis. `anywhere` ignores `expected`.
    Index radius = 0;

    static constexpr Index anywhere = -1;
};

struct Match {
    enum class Verdict : std::uint8_t {
        blank,
        weak,
        /// The best shift is at the limit of the search, so the true one may lie beyond.
        on_edge,
        /// Other shifts fit nearly as well.
        ambiguous,
        /// It rests on one spot, so far from the expected shift that each tile may show a different one.
        lone_spot,
        sure,
    };

    /// Below this NCC a match is weak, and from this one on it may be compelling.
    static constexpr double least_ncc = 0.3;
    static constexpr double compelling_ncc = 0.9;

    Verdict verdict = Verdict::blank;
    Vector shift{NAN, NAN};
    /// The NCC, or the number of features that agree.
    double score = 0;
    /// Whether it is good enough to be believed against the stage.
    bool compelling = false;
    /// The band-passed RMS of the expected overlap, in the tile that has less.
    double contrast = 0;
    /// Whether both tiles show more than noise there.
    bool textured = false;

    [[nodiscard]] bool sure() const { return verdict == Verdict::sure; }
    /// Whether it may be used once something else confirms it.
    [[nodiscard]] bool plausible() const { return verdict >= Verdict::ambiguous; }
};

// The tiles are of one size. Both functions are thread-safe.

/// By the NCC of the whole band-passed overlap, to a fraction of a pixel.
[[nodiscard]] Match match_overlap(const TileView& first, const TileView& second, const Search& search);
/// By the votes of windows about the strongest Sobel gradients, to a whole pixel. Not `anywhere`.
[[nodiscard]] Match match_features(const TileView& first, const TileView& second, const Search& search);

/// How much the overlap's two views differ: 0 if not at all, and 1 for unrelated values of one mean.
[[nodiscard]] double seam_mismatch(const TileView& first, const TileView& second, Vector shift);

/// The band-passed parts of two tiles that a search can bring together, and what they say without it.
struct Strips {
    Strips(const TileView& first_tile, const TileView& second_tile, const Search& search);

    Patch first;
    Patch second;
    /// Has no shift yet.
    Match match;
};

}  // namespace fccd::mosaic
