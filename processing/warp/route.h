#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace fccd::warp {

/// The cost of going from one stop to another. A `from` equal to the number of stops is the start.
using StepCost = std::function<std::size_t(std::size_t from, std::size_t to)>;

/// A cheap order in which to visit each stop once, by nearest neighbour and Or-opt. It never costs more than
/// their own order.
[[nodiscard]] std::vector<std::size_t> cheap_route(std::size_t stops, const StepCost& cost);

}  // namespace fccd::warp
