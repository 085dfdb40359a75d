#pragma once

#include <functional>
#include <string>

#include "processing/mosaic/placement.h"

namespace fccd::mosaic {

struct Question {
    TilePair tiles;
    Search search;
};
/// Gives a match for each question.
using Matcher = std::function<std::vector<Match>(std::span<const Question>)>;

struct Pin {
    TilePair tiles;
    Vector shift;
};

struct RegistrationTask {
    std::vector<Vector> nominal;
    Box tile;
    /// Of the first search. 0 takes a twentieth of the tile's side.
    Index radius = 0;
    Solver solver = Solver::least_squares;
    std::vector<Pin> pins{};

    /// What is asked first: each overlapping pair, about its nominal shift.
    [[nodiscard]] std::vector<Question> first_questions() const;
};

struct Registration {
    Placement placement;
    /// What had to be done to the nominal positions before the tiles met.
    LinearMap axes{};
    /// The widest search that gave a match that was kept.
    Index radius = 0;
    /// Why the positions are not to be trusted. Empty if they are.
    std::string failure{};
};

/// Searches about the nominal shifts. If too few pairs match, it looks everywhere for a sample of them, to
/// learn how the stage really moved. Pairs that show something and still do not match are searched wider.
[[nodiscard]] Registration register_tiles(const RegistrationTask& task, const Matcher& matcher);

/// As in "x flipped, swapped", or "as given".
[[nodiscard]] std::string describe_axes(const LinearMap& axes);

}  // namespace fccd::mosaic
