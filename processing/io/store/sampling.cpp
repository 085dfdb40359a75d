#include "processing/io/store/sampling.h"

#include <cmath>
#include <cstring>
#include <ranges>

#include "processing/core/parallel.h"

namespace fccd {
namespace {

/// The places of a lattice along one axis that fall in one chunk.
struct Run {
    std::ptrdiff_t first;
    std::vector<std::ptrdiff_t> voxels;
};

std::vector<Run> runs_along(std::size_t axis, const Lattice& lattice, const Level& level,
                            std::ptrdiff_t side) {
    std::vector<Run> runs;
    for (std::ptrdiff_t i = 0; i < lattice.count[axis]; ++i) {
        const double place = lattice.corner[axis] + (static_cast<double>(i) + 0.5) * lattice.step[axis];
        const std::ptrdiff_t voxel = std::clamp<std::ptrdiff_t>(
            static_cast<std::ptrdiff_t>(place / level.scale[axis]), 0, level.box().high[axis] - 1);
        if (runs.empty() || runs.back().voxels.back() / side != voxel / side) {
            runs.push_back({i, {}});
        }
        runs.back().voxels.push_back(voxel);
    }
    return runs;
}

template <std::size_t Bytes>
void pick(const VoxelView& from, const std::array<const Run*, 3>& runs, const VoxelSpan& into) {
    const auto& [planes, rows, columns] = runs;
    for (const auto [k, z] : std::views::enumerate(planes->voxels)) {
        for (const auto [j, y] : std::views::enumerate(rows->voxels)) {
            const std::byte* row = from.at(z, y, from.box.low[2]);
            std::byte* to = into.at(planes->first + k, rows->first + j, columns->first);
            for (const std::ptrdiff_t x : columns->voxels) {
                std::memcpy(to, row + (x - from.box.low[2]) * Bytes, Bytes);
                to += Bytes;
            }
        }
    }
}

}  // namespace

std::size_t level_for(const ImageStore& store, const Lattice& lattice) {
    const auto is_fine_enough = [&](const Level& level) {
        return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
            return lattice.count.at(axis) == 1 ||
                   level.scale.at(axis) <= std::max(lattice.step.at(axis), 1.0) * 1.001;
        });
    };
    const std::vector<Level>& levels = store.levels();
    return static_cast<std::size_t>(
        std::ranges::find_if_not(levels.begin() + 1, levels.end(), is_fine_enough) - levels.begin() - 1);
}

Voxels sample_voxels(ImageStore& store, const StackId& stack, const Lattice& lattice, SampleType type,
                     const StopFlag& stop, const VoxelReader& reader) {
    const Level& level = store.levels().at(stack.level);
    Index3 sides = level.chunk.zyx();
    if (reader) {
        sides = {32, 128, 256};  // large enough that a filter's halo counts for little
    } else if (store.reads_any_box()) {
        sides = {1, lattice.step[1] > 4 * level.scale[1] ? 1 : 256, level.box().high[2]};
    }
    const auto runs = per_axis([&](auto axis) { return runs_along(axis, lattice, level, sides[axis]); });
    const Extent groups{1, 1, runs[0].size(), runs[1].size(), runs[2].size()};
    const Voxels samples{type, {{}, lattice.count}};
    // More than there are cores, as a thread may be waiting for a disk or a server.
    const std::size_t threads = reader ? usable_cores() : std::max<std::size_t>(usable_cores(), 6);
    for_each_parallel(groups.samples(), threads, [&](std::size_t number) {
        if (stop) {
            return;
        }
        const Index3 place = groups.place_at(number).zyx();
        const auto group = per_axis([&](auto axis) { return &runs[axis][place[axis]]; });
        const Box3 box{per_axis([&](auto axis) { return group[axis]->voxels.front(); }),
                       per_axis([&](auto axis) { return group[axis]->voxels.back() + 1; })};
        const Voxels voxels = reader ? reader(stack, box, type) : store.read(stack, box, type);
        constexpr std::array by_size{pick<1>, pick<2>, pick<4>, pick<8>};
        by_size.at(std::countr_zero(sample_bytes(type)))(voxels.view(), group, samples.span());
    });
    return samples;
}

}  // namespace fccd
