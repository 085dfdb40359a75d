// Run files, and the reduction of single images.

#include <nanobind/stl/tuple.h>

#include <mutex>

#include "processing/fastccd/dark_file.h"
#include "processing/fastccd/reduction_stage.h"
#include "processing/fastccd/run_reader.h"
#include "tools/python/binding.h"

namespace fccd::python {
namespace {

/// A frame that owns its arrays.
struct Frame {
    explicit Frame(const ReducedFrame& frame)
        : number{frame.number},
          timestamp{frame.timestamp},
          status{frame.status},
          index{frame.index.begin(), frame.index.end()},
          intensity{frame.intensity.begin(), frame.intensity.end()},
          flagged_index{frame.flagged_index.begin(), frame.flagged_index.end()},
          flagged_word{frame.flagged_word.begin(), frame.flagged_word.end()},
          raw{frame.raw.begin(), frame.raw.end()} {}

    std::uint64_t number;
    double timestamp;
    FrameStatus status;
    std::vector<std::uint32_t> index;
    std::vector<std::uint16_t> intensity;
    std::vector<std::uint32_t> flagged_index;
    std::vector<std::uint16_t> flagged_word;
    std::vector<std::uint16_t> raw;
};

/// For a class that is not thread-safe, as Python's threads may call at once.
template <typename T>
struct Guarded {
    auto use(const auto& work) {
        return without_gil([&] {
            const std::scoped_lock lock{mutex};
            return work(value);
        });
    }

    T value;
    std::mutex mutex{};
};

using Run = Guarded<RunReader>;

struct Reducer {
    Reducer(const Dark& dark, const ReductionOptions& options)
        : geometry{dark.geometry}, stage{{geometry, options, &dark}} {}

    Geometry geometry;
    Guarded<ReductionStage> stage;
};

std::uint64_t place_in(const RunReader& run, std::int64_t index) {
    const auto frames = static_cast<std::int64_t>(run.frames());
    if (index < -frames || index >= frames) {
        throw std::out_of_range{std::format("there is no frame {} in a run of {}", index, frames)};
    }
    return static_cast<std::uint64_t>(index < 0 ? index + frames : index);
}

Array<float> image_of(Run& run, std::int64_t index) {
    std::vector<float> image;
    const Geometry geometry = run.use([&](RunReader& reader) {
        if (const auto values = reader.values_of(reader.read(place_in(reader, index)), image);
            values.data() != image.data()) {
            image.assign(values.begin(), values.end());
        }
        return reader.geometry();
    });
    return to_array(std::move(image), {geometry.rows(), geometry.columns()});
}

Array<float> images_of(Run& run, const nb::slice& slice) {
    const auto [frames, geometry] =
        run.use([](RunReader& reader) { return std::pair{reader.frames(), reader.geometry()}; });
    const auto [start, stop, step, count] = slice.compute(frames);
    std::vector<float> images;
    run.use([&](RunReader& reader) {
        images.reserve(count * geometry.pixels());
        std::vector<float> scratch;
        for (std::int64_t i = 0; std::cmp_less(i, count); ++i) {
            const auto values = reader.values_of(reader.read(place_in(reader, start + i * step)), scratch);
            images.insert(images.end(), values.begin(), values.end());
        }
    });
    return to_array(std::move(images), {count, geometry.rows(), geometry.columns()});
}

template <typename T>
void add_array(nb::class_<Frame>& type, const char* name, std::vector<T> Frame::* member, const char* help) {
    type.def_prop_ro(
        name, [member](Frame& frame) { return Array<T>{(frame.*member).data(), {(frame.*member).size()}}; },
        help);
}

void bind_frame(nb::module_& module) {
    nb::class_<Frame> frame{module, "Frame", "One frame as a run file holds it."};
    frame.def_ro("number", &Frame::number, "The camera's, unwrapped.")
        .def_ro("timestamp", &Frame::timestamp, "Seconds since 1970.")
        .def_prop_ro(
            "status",
            [](const Frame& self) {
                return std::array{"whole", "partial", "missing"}.at(std::to_underlying(self.status));
            },
            "whole, partial or missing.");
    add_array(frame, "index", &Frame::index, "Of each kept pixel: row * columns + column.");
    add_array(frame, "intensity", &Frame::intensity, "Of each kept pixel.");
    add_array(frame, "flagged_index", &Frame::flagged_index, "The pixels whose value is in doubt.");
    add_array(frame, "flagged_word", &Frame::flagged_word,
              "Their raw words. Those with the bad bit are unknown.");
    add_array(frame, "raw", &Frame::raw,
              "The descrambled words, row by row. Empty unless the file has them.");
}

void bind_run(nb::module_& module) {
    const auto read = [](auto work) { return [work](Run& run) { return run.use(work); }; };
    nb::class_<Run>{module, "Run",
                    "A run file, also one that is being written. Frames are read when they are asked for."}
        .def(
            "__init__", [](Run* self, const std::filesystem::path& path) { new (self) Run{RunReader{path}}; },
            "path"_a, nb::call_guard<nb::gil_scoped_release>{})
        .def("__len__", read([](RunReader& reader) { return reader.frames(); }))
        .def("__getitem__", image_of, "index"_a, "A frame as an image, with NaN where a pixel is unknown.")
        .def("__getitem__", images_of, "frames"_a, "Several, as one array.")
        .def(
            "frame",
            [](Run& run, std::int64_t index) {
                return run.use(
                    [=](RunReader& reader) { return Frame{reader.read(place_in(reader, index))}; });
            },
            "index"_a, "A frame as it is stored.")
        .def("refresh", read([](RunReader& reader) { reader.refresh(); }),
             "Takes in what has been written since.")
        .def_prop_ro("shape", read([](RunReader& reader) {
                         return std::tuple{reader.frames(), reader.geometry().rows(),
                                           reader.geometry().columns()};
                     }),
                     "Frames, rows and columns.")
        .def_prop_ro("storage", read([](RunReader& reader) { return name_of(reader.storage()); }),
                     "sparse, dense or raw.")
        .def_prop_ro("complete", read([](RunReader& reader) { return reader.state().complete; }),
                     "Whether the run ended as asked, and its file was closed.")
        .def_prop_ro("parameters", read([](RunReader& reader) { return reader.parameters(); }))
        .def_prop_ro("counters", read([](RunReader& reader) {
                         std::map<std::string_view, std::uint64_t> counts;
                         for (const CounterInfo& counter : counter_table()) {
                             counts[counter.name] = reader.state().counters.*counter.member;
                         }
                         return counts;
                     }));
}

Frame reduce(Reducer& reducer,
             const nb::ndarray<const std::uint16_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>& raw) {
    if (raw.shape(0) != reducer.geometry.rows() || raw.shape(1) != reducer.geometry.columns()) {
        throw InputError{"the dark was taken at {}, but this image is {}x{}", reducer.geometry.text(),
                         raw.shape(1), raw.shape(0)};
    }
    return reducer.stage.use(
        [&](ReductionStage& stage) { return Frame{stage.sparsify({raw.data(), raw.size()})}; });
}

}  // namespace

void bind_runs(nb::module_& module) {
    bind_frame(module);
    bind_run(module);
    nb::class_<Reducer>{module, "Reducer"}
        .def(
            "__init__",
            [](Reducer* self, const std::filesystem::path& dark, const Texts& texts) {
                new (self) Reducer{load_dark(dark), ReductionOptions::from(settings_from(
                                                        "replay", texts, "out storage frames ranks"))};
            },
            "dark"_a, "settings"_a, nb::call_guard<nb::gil_scoped_release>{})
        .def("__call__", reduce, "raw"_a.noconvert(),
             "Dark-subtracts and thresholds a descrambled image of raw words.");
}

}  // namespace fccd::python
