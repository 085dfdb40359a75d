#include "processing/mosaic/memory_plan.h"

#include "processing/core/error.h"
#include "processing/mosaic/tile_cache.h"

namespace fccd::mosaic {
namespace {

constexpr std::size_t program_bytes = 72 * mebibyte;
constexpr std::size_t bytes_per_tile = 6000;
constexpr std::size_t bytes_per_plane = 1500;
/// A search without bounds holds both tiles and a filtered copy as floats, and tables of their binned pixels.
constexpr std::size_t matching_bytes_per_pixel = 16;
constexpr std::size_t matching_table_bytes = 16 * mebibyte;

}  // namespace

MemoryPlan::MemoryPlan(std::size_t limit_bytes, const TileSet& set, bool corrected)
    : limit_bytes_{limit_bytes},
      pixels_{set.layout.shape.x * set.layout.shape.y},
      plane_bytes_{set.plane_bytes()},
      fixed_bytes_{program_bytes +
                   set.tiles.size() * (bytes_per_tile + bytes_per_plane * set.layout.shape.planes()) +
                   (set.layout.shape.c >= 3 ? 6 : 2) * plane_bytes_},
      correction_bytes_{corrected ? set.layout.shape.c * pixels_ * 2 * sizeof(float) : 0} {
    std::ignore =
        planes_beside(std::max(2 * correction_bytes_, correction_bytes_ + matching_bytes_per_pixel * pixels_ +
                                                          matching_table_bytes));
}

std::size_t MemoryPlan::planes_while_surveying() const {
    return planes_beside(2 * correction_bytes_);
}

std::size_t MemoryPlan::planes_while_matching() const {
    return planes_beside(correction_bytes_ + matching_bytes_per_pixel * pixels_ + matching_table_bytes);
}

std::size_t MemoryPlan::planes_while_blending(std::size_t output_bytes) const {
    return planes_beside(correction_bytes_ + output_bytes);
}

std::size_t MemoryPlan::output_share_bytes() const {
    return planes_while_blending(0) * plane_bytes_ / 2;
}

std::size_t MemoryPlan::planes_beside(std::size_t bytes) const {
    const std::size_t least = fixed_bytes_ + bytes + TileCache::least_planes * plane_bytes_;
    if (least > limit_bytes_) {
        throw InputError{"--memory is too small for this mosaic. Give each rank at least {}MiB",
                         least / mebibyte + 1};
    }
    return (limit_bytes_ - fixed_bytes_ - bytes) / plane_bytes_;
}

}  // namespace fccd::mosaic
