#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "processing/core/buffer.h"
#include "processing/features/surf/describe.h"

namespace fccd::features::surf {

/// Memory that is kept from one image to the next.
struct Scratch {
    AlignedVector<std::uint32_t> integral;
    std::array<AlignedVector<std::uint32_t>, 2> dealt;
    AlignedVector<float> responses;
    std::vector<Point> points;
};

/// Strongest first.
[[nodiscard]] std::vector<Feature> find_features(const Search& search, const Grey<std::uint8_t>& image,
                                                 Scratch& scratch);

}  // namespace fccd::features::surf
