#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <string>
#include <vector>

#include "processing/io/samples.h"
#include "processing/io/store/box3.h"

namespace fccd {

/// A size or a place along the five axes of an image. Samples are stored with x fastest and t slowest.
struct Extent {
    std::size_t t = 0;
    std::size_t c = 0;
    std::size_t z = 0;
    std::size_t y = 0;
    std::size_t x = 0;

    [[nodiscard]] std::size_t planes() const { return t * c * z; }
    [[nodiscard]] std::size_t samples() const { return planes() * y * x; }
    /// Of a size: where `place` is among its samples.
    [[nodiscard]] std::size_t offset_of(const Extent& place) const {
        return (((place.t * c + place.c) * z + place.z) * y + place.y) * x + place.x;
    }
    /// The inverse of `offset_of`.
    [[nodiscard]] Extent place_at(std::size_t offset) const {
        return {offset / (x * y * z * c), offset / (x * y * z) % c, offset / (x * y) % z, offset / x % y,
                offset % x};
    }

    [[nodiscard]] Index3 zyx() const {
        return {static_cast<std::ptrdiff_t>(z), static_cast<std::ptrdiff_t>(y),
                static_cast<std::ptrdiff_t>(x)};
    }
    [[nodiscard]] static Extent of(std::size_t t, std::size_t c, const Index3& zyx) {
        return {t, c, static_cast<std::size_t>(zyx[0]), static_cast<std::size_t>(zyx[1]),
                static_cast<std::size_t>(zyx[2])};
    }

    auto operator<=>(const Extent&) const = default;
};

/// One size of a pyramid.
struct Level {
    Extent shape;
    Extent chunk;
    /// How many voxels of the largest level one of this level's spans, along z, y and x.
    std::array<double, 3> scale{1, 1, 1};

    [[nodiscard]] Box3 box() const { return {{}, shape.zyx()}; }
    /// Of the chunk at that place in the grid. At the level's edge it reaches beyond.
    [[nodiscard]] Box3 box_of(const Extent& place) const { return Box3::of_cell(place.zyx(), chunk.zyx()); }
    /// The voxels of this level that a box of the largest touches.
    [[nodiscard]] Box3 covering(const Box3& full_size) const;
    /// Keeps the scale along each axis where it fits the two shapes, and otherwise takes it from them.
    void settle_scale(const Extent& largest);
    /// How many chunks there are along each axis.
    [[nodiscard]] Extent grid() const {
        const auto along = [this](std::size_t Extent::* axis) {
            return (shape.*axis + chunk.*axis - 1) / chunk.*axis;
        };
        return {along(&Extent::t), along(&Extent::c), along(&Extent::z), along(&Extent::y),
                along(&Extent::x)};
    }
};

struct ChunkId {
    std::size_t level = 0;
    /// In that level's grid.
    Extent place{};

    auto operator<=>(const ChunkId&) const = default;
};

/// The z planes of one channel, at one time and one level.
struct StackId {
    std::size_t level = 0;
    std::size_t t = 0;
    std::size_t c = 0;
};

/// What an image is, apart from its pixels.
struct ImageLayout {
    SampleType type = SampleType::u16;
    Extent shape{1, 1, 1, 1, 1};
    /// Along z, y and x. 0 where it is not known.
    std::array<double, 3> voxel_um{};
    /// Empty, or one for each channel.
    std::vector<std::string> channel_names{};
    /// Free text that is stored with the image.
    std::string notes{};
    /// The unit in which Fiji shows the file's pixel size, and so saves coordinates.
    double stated_unit_um = 1;
};

/// Past these, an image is refused.
inline constexpr std::size_t most_image_side = std::size_t{1} << 24U;
inline constexpr std::size_t most_image_planes = std::size_t{1} << 20U;
inline constexpr std::size_t most_chunk_bytes = std::size_t{1} << 31U;

/// Throws InputError, naming the file, unless the level is within those limits.
void check_level(const Level& level, SampleType type, const std::string& file);

/// Micrometres in one of `unit`, in OME's or ImageJ's spelling. 0 if it is no length.
[[nodiscard]] double micrometres_in(std::string_view unit);

}  // namespace fccd
