#pragma once

#include <array>
#include <string_view>

#include "processing/io/store/layout.h"

namespace fccd::zarr {

/// In the order of SampleType. Version 2 puts the byte order before these.
inline constexpr auto type_codes =
    std::to_array<std::string_view>({"u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"});
inline constexpr auto type_names = std::to_array<std::string_view>(
    {"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"});

inline constexpr std::array<std::size_t Extent::*, 5> axes{&Extent::t, &Extent::c, &Extent::z, &Extent::y,
                                                           &Extent::x};

/// Which of those an image of this shape is written with: t and z only where they are longer than one.
[[nodiscard]] inline std::vector<std::size_t> written_axes(const Extent& shape) {
    std::vector<std::size_t> written;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (shape.*axes.at(axis) > 1 || (axis != 0 && axis != 2)) {
            written.push_back(axis);
        }
    }
    return written;
}

/// The file that it is written to.
[[nodiscard]] inline std::string chunk_name(const Extent& shape, const ChunkId& id, bool version_3) {
    std::string name = std::to_string(id.level) + (version_3 ? "/c" : "");
    for (const std::size_t axis : written_axes(shape)) {
        name += '/' + std::to_string(id.place.*axes.at(axis));
    }
    return name;
}

}  // namespace fccd::zarr
