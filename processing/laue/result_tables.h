#pragma once

#include "processing/io/hdf5.h"
#include "processing/laue/pattern.h"

// The layout of a result file, which its writer and its reader share.
namespace fccd::laue {

inline constexpr std::int64_t result_version = 1;
inline constexpr const char* result_group = "entry/laue";

/// Some rows of another table.
struct Rows {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

struct PointRow {
    Point point{};
    Rows peaks{};
    Rows grains{};
    Rows spots{};
    // Bytes of the text.
    Rows file{};
    Rows note{};
};

/// The HDF5 type of a row of a table: PointRow, Peak, Grain, Spot, or a byte of text.
template <typename Row>
[[nodiscard]] HighFive::DataType row_type();

template <>
HighFive::DataType row_type<PointRow>();
template <>
HighFive::DataType row_type<Peak>();
template <>
HighFive::DataType row_type<Grain>();
template <>
HighFive::DataType row_type<Spot>();
template <>
HighFive::DataType row_type<char>();

}  // namespace fccd::laue
