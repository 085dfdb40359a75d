#pragma once

#include <string_view>

#include "processing/mosaic/match.h"
#include "processing/mosaic/stage_model.h"

namespace fccd::mosaic {

/// What is known of how two tiles meet. Shifts lead from the first tile to the second.
struct Seam {
    std::size_t first = 0;
    std::size_t second = 0;
    Match match{};
    /// The user gave the shift.
    bool pinned = false;

    // Set by `place`.
    Vector predicted{};
    /// Why the match was not used. Empty if it was.
    std::string_view rejection{};
    /// How far the match is from the placed tiles' shift. NaN if there is no match.
    double residual_px = NAN;

    [[nodiscard]] bool kept() const { return rejection.empty(); }
};

struct Placement {
    std::vector<Seam> seams;
    /// With the first tile at the origin.
    std::vector<Vector> positions{};
    /// Tiles that kept seams join share a number, from 1 for the largest group. 0 for a tile that has no such
    /// seam, and whose position is only predicted.
    std::vector<std::size_t> groups{};
    /// From nominal shifts to predicted ones.
    LinearMap stage{};
};

enum class Solver : std::uint8_t { least_squares, spanning_tree };

/// Decides which matches to believe, and finds the positions that they give. The stage's model stands in
/// for the others.
[[nodiscard]] Placement place(std::span<const Vector> nominal, std::vector<Seam> seams, Solver solver);

/// The upper one, if there are two. 0 if there is none.
[[nodiscard]] double median(std::vector<double> values);

}  // namespace fccd::mosaic
