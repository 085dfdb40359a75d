// XPCS and Laue results, as arrays.

#include "processing/laue/result_file.h"
#include "processing/xpcs/analysis.h"
#include "processing/xpcs/result_file.h"
#include "tools/python/arrays.h"

namespace fccd::python {
namespace {

using xpcs::Result;

Result correlate(
    const AnyArray& frames, const Texts& texts,
    const std::optional<nb::ndarray<const std::uint16_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>>&
        labels) {
    const VoxelView stack = view_of(frames);
    const xpcs::Shape shape{static_cast<std::size_t>(stack.box.size(2)),
                            static_cast<std::size_t>(stack.box.size(1))};
    if (labels && xpcs::Shape{labels->shape(1), labels->shape(0)} != shape) {
        throw InputError{"the labels are {}x{}, but the frames are {}", labels->shape(1), labels->shape(0),
                         shape.text()};
    }
    Result result;
    interruptibly([&](const StopFlag& stop) {
        const Settings settings = settings_from("xpcs", texts, "out frames first_frame follow report ranks");
        auto options = xpcs::Options::from(
            settings, shape, {}, {},
            labels ? std::span{labels->data(), labels->size()} : std::span<const std::uint16_t>{});
        options.frame_time_s = settings.real("frame_time") > 0 ? settings.real("frame_time") : 1;
        xpcs::Analysis analysis{std::move(options)};
        std::vector<float> image(shape.pixels());
        for (std::ptrdiff_t i = 0; i < stack.box.size(0) && !stop; ++i) {
            copy_voxels(stack, {std::as_writable_bytes(std::span{image}).data(),
                                SampleType::f32,
                                {{i, 0, 0}, {i + 1, stack.box.size(1), stack.box.size(2)}}});
            analysis.add({.number = static_cast<std::uint64_t>(i),
                          .timestamp = static_cast<double>(i) * settings.real("frame_time"),
                          .status = FrameStatus::whole,
                          .dense = image});
        }
        result = analysis.finish(analysis.partial(/*last=*/true));
        result.require_answer("the array");
    });
    return result;
}

/// An array with an element for each dynamic bin.
auto for_each_bin(auto value_of) {
    return [value_of](const Result& result) {
        std::vector<double> values(result.fits.size());
        for (std::size_t bin = 0; bin < values.size(); ++bin) {
            values[bin] = value_of(result, bin);
        }
        return to_array(std::move(values));
    };
}

auto table_of(std::vector<double> xpcs::Correlation::* member) {
    return [member](const Result& result) {
        return Array<const double>{(result.correlation.*member).data(),
                                   {result.delays.size(), result.qmap->dynamics.bins()}};
    };
}

void bind_correlation(nb::module_& module) {
    constexpr auto owned = nb::rv_policy::automatic;
    nb::class_<Result> type{module, "Correlation", "An XPCS result. Bin b has the label b + 1."};
    type.def(
            "__init__",
            [](Result* self, const std::filesystem::path& path) {
                new (self) Result{xpcs::load_result(path)};
            },
            "path"_a, nb::call_guard<nb::gil_scoped_release>{})
        .def_prop_ro(
            "delays", [](const Result& self) { return to_array(self.delays_s()); }, owned, "In seconds.")
        .def_prop_ro("g2", table_of(&xpcs::Correlation::g2),
                     "A row for each delay, and a column for each bin.")
        .def_prop_ro("g2_error", table_of(&xpcs::Correlation::error))
        .def_prop_ro("q", for_each_bin([](const Result& self, std::size_t bin) {
                         return self.qmap->dynamics.q_of(bin);
                     }),
                     owned, "Of each bin, in 1/Å.")
        .def_prop_ro(
            "mean_image",
            [](const Result& self) {
                return copy_to_array<float>(self.statics.saxs_2d,
                                            {self.qmap->shape.rows, self.qmap->shape.columns});
            },
            owned)
        .def_prop_ro(
            "two_time",
            [](const Result& self) {
                std::map<std::size_t, Array<float>> maps;
                for (const auto& [label, map] : self.two_time) {
                    maps.emplace(label, copy_to_array<float>(map.values, {map.rows, map.columns}));
                }
                return maps;
            },
            owned, "By label.")
        .def_prop_ro("counters",
                     [](const Result& self) {
                         std::map<std::string_view, std::uint64_t> counts;
                         for (const auto& [name, member] : xpcs::Books::entries()) {
                             counts[name] = self.books.*member;
                         }
                         return counts;
                     })
        .def_prop_ro("warnings", &Result::warnings);
    for (std::size_t term = 0; term < xpcs::CurveFit::terms; ++term) {
        const std::string name{xpcs::CurveFit::term_names.at(term)};
        type.def_prop_ro(name.c_str(), for_each_bin([term](const Result& self, std::size_t bin) {
                             return self.fits[bin].values.at(term).value;
                         }),
                         owned, "Of each bin's fit. NaN where there is none.");
        type.def_prop_ro((name + "_error").c_str(), for_each_bin([term](const Result& self, std::size_t bin) {
                             return self.fits[bin].values.at(term).error;
                         }),
                         owned);
    }
    module.def("correlate", correlate, "frames"_a, "settings"_a, "labels"_a.none());
}

std::map<std::string, Array<float>> laue_maps(const std::filesystem::path& path) {
    std::map<std::string, Image> images;
    without_gil([&] {
        laue::ResultFile file{path};
        for (const laue::MapInfo& map : file.maps()) {
            if (map.kind != laue::MapInfo::Kind::colour) {
                images.emplace(map.name, file.values(map.name));
            }
        }
    });
    std::map<std::string, Array<float>> maps;
    for (auto& [name, image] : images) {
        maps.emplace(name, to_array(std::move(image.values), {image.rows, image.columns}));
    }
    return maps;
}

}  // namespace

void bind_results(nb::module_& module) {
    bind_correlation(module);
    module.def("laue_maps", laue_maps, "path"_a,
               "The maps of a result of laue_index, by name, with NaN where there is no value.");
}

}  // namespace fccd::python
