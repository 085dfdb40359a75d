#include "tools/python/arrays.h"

namespace fccd::python {
namespace {

// In the order of SampleType.
constexpr std::array dtypes{nb::dtype<std::uint8_t>(),  nb::dtype<std::int8_t>(),
                            nb::dtype<std::uint16_t>(), nb::dtype<std::int16_t>(),
                            nb::dtype<std::uint32_t>(), nb::dtype<std::int32_t>(),
                            nb::dtype<std::uint64_t>(), nb::dtype<std::int64_t>(),
                            nb::dtype<float>(),         nb::dtype<double>()};

}  // namespace

VoxelView view_of(const AnyArray& array) {
    const auto* dtype = std::ranges::find(dtypes, array.dtype());
    const std::size_t axes = array.ndim();
    if (dtype == dtypes.end() || axes < 2 || axes > 3 || array.size() == 0) {
        throw InputError{
            "the array must have 2 or 3 axes, none of them empty, and hold integers, float32 or float64"};
    }
    if (array.shape(axes - 1) > 1 && array.stride(axes - 1) != 1) {
        throw InputError{"the array's rows are not contiguous. Pass numpy.ascontiguousarray of it"};
    }
    const auto size = [&](std::size_t axis) { return static_cast<std::ptrdiff_t>(array.shape(axis)); };
    VoxelView view{static_cast<const std::byte*>(array.data()),
                   static_cast<SampleType>(dtype - dtypes.begin()),
                   {{}, {axes == 3 ? size(0) : 1, size(axes - 2), size(axes - 1)}}};
    view.row_stride = array.stride(axes - 2) * view.sample_stride;
    view.plane_stride = array.stride(0) * view.sample_stride;
    return view;
}

NewArray array_of(const Voxels& voxels, bool flat) {
    const auto shape = per_axis([&](auto axis) { return static_cast<std::size_t>(voxels.box.size(axis)); });
    const auto axes = std::span{shape}.last(flat ? 2 : 3);
    return {voxels.bytes.begin(), axes.size(), axes.data(),
            owner_of(voxels),     nullptr,     dtypes.at(std::to_underlying(voxels.type))};
}

}  // namespace fccd::python
