// Stored images, and filters on arrays.

#include "tools/python/images.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include "processing/volume/filtering.h"
#include "processing/volume/recipe.h"

namespace fccd::python {
namespace {

constexpr double most_reach = 256;

std::array<std::size_t, 5> axes_of(const Extent& shape) {
    return {shape.t, shape.c, shape.z, shape.y, shape.x};
}

NewArray read(ImageStore& store, const nb::slice& z, const nb::slice& y, const nb::slice& x,
              std::size_t level, std::size_t channel, std::size_t time) {
    const Extent& shape = store.levels()[std::min(level, store.levels().size() - 1)].shape;
    if (level >= store.levels().size() || channel >= shape.c || time >= shape.t) {
        throw std::out_of_range{std::format("the image has {} levels, {} channels and {} times",
                                            store.levels().size(), shape.c, shape.t)};
    }
    Box3 box;
    for (std::size_t axis = 0; const nb::slice& slice : {z, y, x}) {
        const auto [start, stop, step, count] = slice.compute(shape.zyx()[axis]);
        if (step != 1 || count == 0) {
            throw InputError{
                "a slice must not be empty or have a step. For fewer voxels, read a smaller level"};
        }
        box.low[axis] = start;
        box.high[axis++] = stop;
    }
    return array_of(
        without_gil([&] { return store.read({level, time, channel}, box, store.layout().type); }));
}

NewArray filter_array(const AnyArray& array, const Texts& texts, const std::vector<PythonFilter*>& filters) {
    const VoxelView input = view_of(array);
    const Settings settings =
        settings_from("volume filter", texts, "out level region type voxel dataset ranks");
    const volume::Chain chain = volume::chain_from(settings, {1, 1, 1}, chain_of(filters));
    const Voxels output{volume::output_type(chain, input.type), input.box};
    interruptibly([&](const StopFlag& stop) { volume::filter_array(input, chain, output.span(), &stop); });
    return array_of(output, /*flat=*/array.ndim() == 2);
}

}  // namespace

PythonFilter::PythonFilter(nb::callable function, std::string_view reach,
                           const std::optional<AnyArray>& sample)
    : function_{std::move(function)},
      reach_{volume::parse_whole_axes("reach", reach, most_reach)},
      type_{sample.transform([](const AnyArray& array) { return view_of(array).type; })} {}

void PythonFilter::apply(const VoxelView& input, const VoxelSpan& output) const {
    const Voxels own{input.type, input};  // the function may keep it, or write to it
    const nb::gil_scoped_acquire held;
    try {
        const auto result = nb::cast<AnyArray>(function_(array_of(own)));
        const VoxelView view = view_of(result).moved(input.box.low);
        if (view.box != input.box) {
            throw InputError{
                "a filter got a block of {} voxels and returned {}. It must keep the shape, halo included",
                volume::format_axes(input.box.sizes()), volume::format_axes(view.box.sizes())};
        }
        if (!type_ && view.type != output.type) {
            throw InputError{
                "a filter returned another type than it got. Say which to store, as in dtype=numpy.float32"};
        }
        copy_voxels(view, output);
    } catch (const nb::python_error& error) {
        throw Error{"a filter failed: {}", error.what()};
    } catch (const nb::cast_error&) {
        throw InputError{"a filter must return an array of numbers"};
    }
}

volume::Chain chain_of(const std::vector<PythonFilter*>& filters) {
    volume::Chain chain;
    for (const PythonFilter* filter : filters) {
        chain.emplace_back(std::shared_ptr<void>{}, filter);
    }
    return chain;
}

void bind_images(nb::module_& module) {
    nb::class_<PythonFilter>{module, "Filter"}.def(
        nb::init<nb::callable, std::string_view, const std::optional<AnyArray>&>{}, "function"_a, "reach"_a,
        "sample"_a.none());
    module.def("filter_array", filter_array, "array"_a, "settings"_a, "filters"_a);
    const nb::slice all{nb::none(), nb::none(), nb::none()};
    nb::class_<ImageStore>{module, "Image",
                           "A stored image or volume of any size. Only what is asked for is read."}
        .def(
            "__init__",
            [](ImageStore* self, const std::filesystem::path& path, const std::string& dataset) {
                new (self) ImageStore{open_volume(path, dataset), 256 * mebibyte};
            },
            "path"_a, "dataset"_a = "", nb::call_guard<nb::gil_scoped_release>{})
        .def_prop_ro(
            "shapes",
            [](const ImageStore& self) {
                std::vector<std::array<std::size_t, 5>> shapes;
                std::ranges::transform(self.levels(), std::back_inserter(shapes), axes_of, &Level::shape);
                return shapes;
            },
            "Of each level, the largest first: t, c, z, y, x.")
        .def_prop_ro(
            "voxel_um", [](const ImageStore& self) { return self.layout().voxel_um; },
            "Along z, y and x. 0 where it is not known.")
        .def_prop_ro("channel_names", [](const ImageStore& self) { return self.layout().channel_names; })
        .def("read", read, "z"_a = all, "y"_a = all, "x"_a = all, nb::kw_only{}, "level"_a = 0,
             "channel"_a = 0, "time"_a = 0,
             "A box of a level, in that level's voxels, with the axes z, y, x.");
}

}  // namespace fccd::python
