#include "processing/io/store/layout.h"

#include <algorithm>
#include <cmath>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {

Box3 Level::covering(const Box3& full_size) const {
    const auto scaled = [this](const Index3& place, std::size_t i) {
        return static_cast<double>(place[i]) / scale[i];
    };
    // A level that was rounded down lacks the last voxels, and its own last stands for them.
    return box() &
           Box3{per_axis([&](auto i) {
                    return std::min(std::lrint(std::floor(scaled(full_size.low, i))), shape.zyx()[i] - 1);
                }),
                per_axis([&](auto i) { return std::lrint(std::ceil(scaled(full_size.high, i))); })};
}

void Level::settle_scale(const Extent& largest) {
    scale = per_axis([&](auto i) {
        const auto full = static_cast<double>(largest.zyx()[i]);
        const auto own = static_cast<double>(shape.zyx()[i]);
        for (const double likely : {scale[i], std::exp2(std::round(std::log2(full / own)))}) {
            if (std::isfinite(likely) && likely > 0 && std::abs(full / likely - own) < 1) {
                return likely;
            }
        }
        return full / own;
    });
}

void check_level(const Level& level, SampleType type, const std::string& file) {
    const auto product = [](auto... sizes) { return (static_cast<double>(sizes) * ...); };
    const Extent& shape = level.shape;
    const Extent& chunk = level.chunk;
    const double planes = product(shape.t, shape.c, shape.z);
    if (planes < 1 || planes > most_image_planes || std::min(shape.x, shape.y) == 0 ||
        std::max(shape.x, shape.y) > most_image_side) {
        throw InputError{"{} claims {} planes of {}x{} pixels. The limits are {} planes and {} pixels a side",
                         file,
                         planes,
                         shape.x,
                         shape.y,
                         most_image_planes,
                         most_image_side};
    }
    if (const double bytes = product(chunk.t, chunk.c, chunk.z, chunk.y, chunk.x, sample_bytes(type));
        bytes < 1 || bytes > most_chunk_bytes) {
        throw InputError{
            "{} is stored in pieces of {:.0f} bytes, and the limit is {}. Save it in smaller tiles, or "
            "without compression",
            file, bytes, format_bytes(most_chunk_bytes)};
    }
}

double micrometres_in(std::string_view unit) {
    constexpr auto units = std::to_array<std::pair<double, std::string_view>>(
        {{1e-4, "Å angstrom"},
         {1e-3, "nm nanometer"},
         {1, "µm μm um \\u00b5m micron microns micrometer"},
         {1e3, "mm millimeter"},
         {1e4, "cm centimeter"},
         {1e6, "m meter"}});
    for (const auto& [size, names] : units) {
        if (std::ranges::contains(split(names, " "), lower_case(trim(unit)))) {
            return size;
        }
    }
    return 0;
}

}  // namespace fccd
