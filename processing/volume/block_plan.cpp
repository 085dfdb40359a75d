#include "processing/volume/block_plan.h"

#include <numeric>

#include "processing/core/buffer.h"
#include "processing/core/error.h"

namespace fccd::volume {
namespace {

/// Larger blocks leave the processor's cache, and only a long reach or long strips make up for that.
constexpr std::size_t best_block_bytes = 8 * mebibyte;
constexpr std::size_t most_block_bytes = 64 * mebibyte;

class BlockChooser {
public:
    explicit BlockChooser(const BlockNeeds& needs)
        : needs_{needs}, unit_{needs.unit}, sample_bytes_{needs.sample_bytes} {
        for (const auto& pass : needs.chain) {
            unit_ = per_axis([&](auto i) { return std::lcm(unit_[i], pass->grain()[i]); });
            reach_ = per_axis([&](auto i) { return std::max(reach_[i], pass->reach()[i]); });
            scratch_ = {std::max(scratch_.first, pass->scratch().first),
                        std::max(scratch_.second, pass->scratch().second)};
        }
    }

    [[nodiscard]] Index3 choose() const {
        if (const std::optional<Index3>& wanted = needs_.wanted) {
            return per_axis([&](auto i) {
                return std::max<std::ptrdiff_t>(((*wanted)[i] + unit_[i] - 1) / unit_[i], 1) * unit_[i];
            });
        }
        Index3 block = unit_;
        const Index3 strip = needs_.input_chunk.value_or(Index3{1, 1, 1});
        grow(block, most_block_bytes,
             [&](std::size_t i) { return block[i] < std::max((i == 0 ? 6 : 4) * reach_[i], 16L); });
        grow(block, most_block_bytes, [&](std::size_t i) { return i != 1 && block[i] < strip[i]; });
        // Short rows are slow to read, whatever the cache.
        grow(block, 2 * best_block_bytes, [&](std::size_t i) { return i == 2 && block[i] < 512; });
        grow(block, best_block_bytes, [&](std::size_t i) { return block[i] < 16 * reach_[i]; });
        grow(block, best_block_bytes, [](std::size_t i) { return i == 2; });
        grow(block, best_block_bytes, [](std::size_t /*i*/) { return true; });
        return block;
    }

    /// A block, its padded copy and its result; the encoded result and its copy; the allocator's spares; and
    /// what other ranks have sent.
    [[nodiscard]] std::size_t working_bytes(const Index3& block) const {
        const std::size_t padded =
            Buffer::capacity_for(clipped(block).grown(reach_).voxels() * sample_bytes_);
        const std::size_t plain = Buffer::capacity_for(clipped(block).voxels() * sample_bytes_);
        return padded * (1 + scratch_.first + SharedBytes::spares) + plain * (needs_.ranks > 1 ? 9 : 6) +
               scratch_.second;
    }

    [[nodiscard]] bool exchanges() const {
        return reach_ != Index3{} && (needs_.chain.size() > 1 || needs_.input_chunk);
    }

private:
    [[nodiscard]] Box3 clipped(const Index3& block) const {
        return Box3{{}, block} & Box3{{}, needs_.box.sizes()};
    }

    /// Doubles the shortest of the sides that `wants` names, while that is allowed.
    void grow(Index3& block, std::size_t most_bytes, const auto& wants) const {
        for (;;) {
            std::optional<std::size_t> axis;
            for (const std::size_t i : {2U, 1U, 0U}) {
                if (wants(i) && block[i] < needs_.box.size(i) && (!axis || block[i] < block[*axis])) {
                    axis = i;
                }
            }
            if (!axis) {
                return;
            }
            Index3 larger = block;
            larger[*axis] *= 2;
            if (clipped(larger).voxels() * sample_bytes_ > most_bytes ||
                working_bytes(larger) > needs_.memory_bytes / 4 * 3 ||
                (needs_.ranks > 1 && needs_.box.cells(larger).voxels() < 4 * needs_.ranks)) {
                return;
            }
            block = larger;
        }
    }

    const BlockNeeds& needs_;
    Index3 unit_;
    Index3 reach_{};
    std::size_t sample_bytes_;
    std::pair<std::size_t, std::size_t> scratch_{};
};

}  // namespace

Box3 BlockGrid::box_of(std::size_t number) const {
    auto rest = static_cast<std::ptrdiff_t>(number);
    Index3 place = cells_.low;
    for (const std::size_t axis : {std::size_t{2}, inner_, 1 - inner_}) {
        place[axis] += rest % cells_.size(axis);
        rest /= cells_.size(axis);
    }
    return Box3::of_cell(place, block_);
}

std::vector<std::size_t> BlockGrid::touching(const Box3& box, std::size_t stack) const {
    std::vector<std::size_t> found;
    (box.cells(block_) & cells_).moved(negated(cells_.low)).for_each([&](const Index3& place) {
        found.push_back(stack * count() +
                        (place[1 - inner_] * cells_.size(inner_) + place[inner_]) * cells_.size(2) +
                        place[2]);
    });
    return found;
}

BlockGrid BlockGrid::coarser(const Index3& factors) const {
    BlockGrid grid = *this;
    grid.block_ = per_axis([&](auto i) { return block_[i] * factors[i]; });
    grid.cells_ = cells_.cells(factors);
    return grid;
}

std::vector<std::size_t> BlockGrid::neighbours(std::size_t number, const Index3& reach) const {
    std::vector<std::size_t> found = touching(box_of(number).grown(reach), number / count());
    std::erase(found, number);
    return found;
}

BlockPlan plan_blocks(const BlockNeeds& needs) {
    const BlockChooser chooser{needs};
    const Index3 block = chooser.choose();
    const Index3 chunk = needs.input_chunk.value_or(Index3{1, 1, 1});
    const std::size_t chunk_bytes = Box3{{}, chunk}.voxels() * needs.input_sample_bytes;
    const std::size_t least = chooser.working_bytes(block) + 4 * chunk_bytes;
    if (least > needs.memory_bytes) {
        throw InputError{"--memory is too small for this volume. Give each rank at least {}MiB",
                         (program_bytes + least) / mebibyte + 1};
    }
    // The blocks that share chunks with one another follow each other, or nearly so.
    const Box3 cells = needs.box.cells(block);
    const auto sharing =
        per_axis([&](auto i) { return std::min((chunk[i] + block[i] - 1) / block[i], cells.size(i)); });
    const bool aligned = per_axis([&](auto i) { return block[i] % chunk[i]; }) == Index3{};
    const Box3 band{{}, {block[0], block[1] * sharing[1] + chunk[1], needs.box.size(2)}};
    const std::size_t spare = needs.memory_bytes - least;
    const std::size_t cache_bytes =
        aligned ? 0 : std::min(2 * band.cells(chunk).voxels() * chunk_bytes, spare / 4 * 3);
    // The sweep's front, whose blocks wait, is across the longer axis.
    const bool z_before_y = chooser.exchanges() && sharing[1] == 1 && cells.size(0) < cells.size(1);
    const std::size_t run = sharing[1] > 1 ? sharing[1] * cells.size(2) : sharing[2];
    return {{needs.box, block, z_before_y},
            std::clamp<std::size_t>(cells.voxels() / needs.ranks, 1, run),
            cache_bytes,
            (spare - cache_bytes) / 4 * 3};
}

}  // namespace fccd::volume
