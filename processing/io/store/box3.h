#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace fccd {

/// A place or a size in voxels, along z, y and x.
using Index3 = std::array<std::ptrdiff_t, 3>;

/// What `along(axis)` gives for z, y and x.
template <typename Along>
[[nodiscard]] constexpr auto per_axis(const Along& along) {
    return std::array{along(std::size_t{0}), along(std::size_t{1}), along(std::size_t{2})};
}

/// The voxels from `low` up to, and without, `high`.
struct Box3 {
    Index3 low{};
    Index3 high{};

    [[nodiscard]] std::ptrdiff_t size(std::size_t axis) const {
        return std::max<std::ptrdiff_t>(high[axis] - low[axis], 0);
    }
    [[nodiscard]] Index3 sizes() const { return {size(0), size(1), size(2)}; }
    [[nodiscard]] std::size_t voxels() const { return size(0) * size(1) * size(2); }
    [[nodiscard]] bool empty() const { return std::ranges::min(sizes()) == 0; }

    [[nodiscard]] Box3 moved(const Index3& by) const {
        return {per_axis([&](auto i) { return low[i] + by[i]; }),
                per_axis([&](auto i) { return high[i] + by[i]; })};
    }
    [[nodiscard]] Box3 grown(const Index3& by) const {
        return {per_axis([&](auto i) { return low[i] - by[i]; }),
                per_axis([&](auto i) { return high[i] + by[i]; })};
    }
    [[nodiscard]] Box3 operator&(const Box3& other) const {
        return {per_axis([&](auto i) { return std::max(low[i], other.low[i]); }),
                per_axis([&](auto i) { return std::min(high[i], other.high[i]); })};
    }
    bool operator==(const Box3&) const = default;

    /// Of a grid whose cells have the size `cell`, and of which one starts at 0: those that the box touches.
    [[nodiscard]] Box3 cells(const Index3& cell) const {
        const auto holding = [&](std::ptrdiff_t place, std::size_t i) {
            return (place < 0 ? place - cell[i] + 1 : place) / cell[i];
        };
        return empty() ? Box3{}
                       : Box3{per_axis([&](auto i) { return holding(low[i], i); }),
                              per_axis([&](auto i) { return holding(high[i] - 1, i) + 1; })};
    }
    /// The voxels of one of those cells.
    [[nodiscard]] static Box3 of_cell(const Index3& place, const Index3& cell) {
        return Box3{{}, cell}.moved(per_axis([&](auto i) { return place[i] * cell[i]; }));
    }

    /// Calls `visit` with each place, x fastest.
    void for_each(const auto& visit) const {
        for (std::ptrdiff_t z = low[0]; z < high[0]; ++z) {
            for (std::ptrdiff_t y = low[1]; y < high[1]; ++y) {
                for (std::ptrdiff_t x = low[2]; x < high[2]; ++x) {
                    visit(Index3{z, y, x});
                }
            }
        }
    }
};

[[nodiscard]] inline Index3 negated(const Index3& place) {
    return {-place[0], -place[1], -place[2]};
}

}  // namespace fccd
