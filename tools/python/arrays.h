#pragma once

#include "processing/io/store/voxels.h"
#include "tools/python/binding.h"

/// Between NumPy's arrays and boxes of voxels, without copies.
namespace fccd::python {

using AnyArray = nb::ndarray<nb::ro, nb::device::cpu>;
using NewArray = nb::ndarray<nb::numpy>;

/// Of a stack or an image, with a box that starts at 0. Throws InputError for any other array.
[[nodiscard]] VoxelView view_of(const AnyArray& array);
/// Shares the samples. With `flat`, the axis z is left out.
[[nodiscard]] NewArray array_of(const Voxels& voxels, bool flat = false);

}  // namespace fccd::python
