#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include "processing/core/settings.h"
#include "processing/core/stage.h"

/// What the parts of the Python module share.
namespace fccd::python {

namespace nb = nanobind;
using namespace nanobind::literals;

template <typename T>
using Array = nb::ndarray<nb::numpy, T>;
/// Settings by name, as they would be typed.
using Texts = std::map<std::string, std::string>;

/// Keeps `value` for as long as Python needs it.
template <typename T>
nb::capsule owner_of(T value) {
    return {new T{std::move(value)}, [](void* held) noexcept { delete static_cast<T*>(held); }};
}

/// Takes over the memory. With no `shape` it has one axis.
template <typename T>
Array<T> to_array(std::vector<T> values, std::vector<std::size_t> shape = {}) {
    if (shape.empty()) {
        shape = {values.size()};
    }
    T* const data = values.data();
    return {data, shape.size(), shape.data(), owner_of(std::move(values))};
}

template <typename T>
Array<T> copy_to_array(std::span<const T> values, std::vector<std::size_t> shape = {}) {
    return to_array(std::vector<T>{values.begin(), values.end()}, std::move(shape));
}

/// Other threads of Python run meanwhile.
auto without_gil(const auto& work) {
    const nb::gil_scoped_release released;
    return work();
}

/// The same, on a thread of its own, so that Ctrl+C can set its stop flag.
void interruptibly(const std::function<void(const StopFlag&)>& work);

/// Throws InputError for a name that the command lacks, or that is among those that make no sense here.
[[nodiscard]] Settings settings_from(std::string_view command, const Texts& texts,
                                     std::string_view refused = "");

void bind_commands(nb::module_& module);
void bind_images(nb::module_& module);
void bind_results(nb::module_& module);
void bind_runs(nb::module_& module);

}  // namespace fccd::python
