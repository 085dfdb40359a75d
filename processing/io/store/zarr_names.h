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

}  // namespace fccd::zarr
