#include "processing/fastccd/run_reader.h"

#include <algorithm>
#include <limits>

#include "processing/fastccd/dark_file.h"
#include "processing/fastccd/frame_values.h"
#include "processing/io/hdf5.h"

namespace fccd {
namespace {

void require(bool condition, const char* what) {
    if (!condition) {
        throw HighFive::DataSetException{what};
    }
}

std::size_t rows_of(const h5::DataSet& dataset) {
    const h5::Shape shape = dataset.getDimensions();
    require(!shape.empty(), "a list is a single value");
    return shape[0];
}

template <typename T>
std::vector<T> read_all(const h5::DataSet& dataset) {
    constexpr std::size_t most_values = 4'000'000'000;
    require(dataset.getElementCount() <= most_values, "a list is impossibly long");
    std::vector<T> values;
    h5::read_rows(dataset, 0, rows_of(dataset), values);
    return values;
}

template <typename T>
T read_row(const h5::DataSet& dataset, std::uint64_t row) {
    std::vector<T> values;
    h5::read_rows(dataset, row, 1, values);
    return values.at(0);
}

// A writer flushes rows before whatever points at them. A dataset's size is fixed when it is opened, so the
// members of the structs below are declared, and thereby opened, in the opposite order.

struct PixelLists {
    h5::DataSet pointer;
    h5::DataSet index;
    h5::DataSet value;
    std::vector<std::uint32_t> indices;
    std::vector<std::uint16_t> values;

    static std::optional<PixelLists> open(const h5::Group& data, const char* pointer, const char* index,
                                          const char* value) {
        if (!data.exist(pointer)) {
            return std::nullopt;
        }
        return PixelLists{data.getDataSet(pointer), data.getDataSet(index), data.getDataSet(value), {}, {}};
    }

    void read(std::uint64_t frame, const Geometry& geometry) {
        std::vector<std::uint64_t> ends;
        h5::read_rows(pointer, frame, 2, ends);
        require(ends.size() == 2 && ends[0] <= ends[1] && ends[1] - ends[0] <= geometry.pixels(),
                "a frame's pointers are out of order");
        h5::read_rows(index, ends[0], ends[1] - ends[0], indices);
        h5::read_rows(value, ends[0], ends[1] - ends[0], values);
        require(indices.size() == values.size() &&
                    (indices.empty() || std::ranges::max(indices) < geometry.pixels()),
                "a pixel lies outside the image");
    }
};

Geometry geometry_of(const h5::DataSet& images) {
    const h5::Shape shape = images.getDimensions();
    require(
        (shape.size() == 2 || shape.size() == 3) && Geometry::is_valid(shape.back(), shape[shape.size() - 2]),
        "its images have a shape that the camera cannot send");
    return {shape.back(), shape[shape.size() - 2]};
}

h5::Group checked_entry(const h5::File& file, const std::filesystem::path& path) {
    if (!file.exist("entry/data/status")) {
        throw InputError{"{} is not a run file. Those come from fccd acquire and fccd replay", path.string()};
    }
    h5::Group entry = file.getGroup("entry");
    check_format_version(entry, path);
    return entry;
}

}  // namespace

struct RunReader::Datasets {
    h5::File file;
    h5::Group entry;
    bool complete = entry.getDataSet("complete").read<std::uint8_t>() != 0;
    Storage storage = storage_named(entry.getDataSet("storage").read<std::string>());
    bool sparse = storage == Storage::sparse;
    h5::Group data = entry.getGroup("data");
    std::optional<PixelLists> events = PixelLists::open(data, "frame_ptr", "index", "intensity");
    std::vector<std::uint8_t> status = read_all<std::uint8_t>(data.getDataSet("status"));
    h5::DataSet timestamp = data.getDataSet("timestamp");
    h5::DataSet number = data.getDataSet("frame_number");
    std::vector<std::uint64_t> lost = read_all<std::uint64_t>(data.getDataSet("lost"));
    std::optional<PixelLists> flagged =
        PixelLists::open(data, "flagged_ptr", "flagged_index", "flagged_word");
    std::vector<std::uint64_t> snapshot_frames =
        sparse ? read_all<std::uint64_t>(entry.getDataSet("snapshots/frame_index"))
               : std::vector<std::uint64_t>{};
    h5::DataSet images = entry.getDataSet(sparse ? "snapshots/data" : "data/data");
    Geometry geometry = geometry_of(images);

    std::vector<PacketRange> gaps;
    std::vector<float> dense;
    std::vector<std::uint16_t> raw;

    explicit Datasets(const std::filesystem::path& path)
        : file{h5::open(path)}, entry{checked_entry(file, path)} {
        require(sparse == events.has_value() && (!events || rows_of(events->pointer) > 0),
                "frame_ptr is missing");
        if (events) {
            status.resize(std::min(status.size(), rows_of(events->pointer) - 1));
        }
    }

    void find_gaps(std::uint64_t frame) {
        const auto rows = view_as<const std::array<std::uint64_t, 3>>(std::as_bytes(std::span{lost}));
        gaps.clear();
        for (const auto& [_, first, count] :
             std::ranges::equal_range(rows, frame, {}, [](auto& row) { return row[0]; })) {
            require(first <= max_frame_packets && count <= max_frame_packets, "a gap lies outside its frame");
            gaps.push_back({first, count});
        }
    }

    void read_image(std::uint64_t frame_index, ReducedFrame& frame) {
        if (storage == Storage::dense) {
            h5::read_rows(images, frame_index, 1, dense);
            frame.dense = dense;
            return;
        }
        const auto snapshot = std::ranges::lower_bound(snapshot_frames, frame_index);
        if (!sparse || (snapshot != snapshot_frames.end() && *snapshot == frame_index)) {
            h5::read_rows(images, sparse ? snapshot - snapshot_frames.begin() : frame_index, 1, raw);
            frame.raw = raw;
        }
    }
};

RunReader::RunReader(std::filesystem::path path) : path_{std::move(path)} {
    refresh();
}

void RunReader::refresh() {
    // HDF5 shares what it has cached between all handles of one file, so the old ones go first.
    datasets_.reset();
    state_ = {};
    h5::reading(path_, [&] {
        datasets_ = std::make_unique<Datasets>(path_);
        const Datasets& from = *datasets_;
        Counters totals;
        for (const std::uint8_t status : from.status) {
            require(status <= static_cast<std::uint8_t>(FrameStatus::missing),
                    "a frame has an unknown status");
            totals.count_frames(static_cast<FrameStatus>(status));
        }
        totals.events = from.events ? read_row<std::uint64_t>(from.events->pointer, from.status.size()) : 0;

        const h5::Group counters = from.entry.getGroup("counters");
        for (const CounterInfo& counter : counter_table()) {
            if (const std::string name{counter.name}; counters.exist(name)) {
                state_.counters.*counter.member = counters.getDataSet(name).read<std::uint64_t>();
            }
        }
        state_.counters.set_totals(totals);
        state_.complete = from.complete;
        const auto padded = from.entry.getDataSet("end_reason").read<std::string>();
        state_.end_reason = padded.substr(0, padded.find('\0'));
    });
}

RunReader::~RunReader() = default;

bool RunReader::is_run_file(const std::filesystem::path& path) {
    return h5::reading(path, [&] { return h5::open(path).exist("entry/data/status"); });
}

const Geometry& RunReader::geometry() const {
    return datasets_->geometry;
}

Storage RunReader::storage() const {
    return datasets_->storage;
}

NamedValues RunReader::parameters() const {
    return h5::reading(path_, [&] { return h5::read_values(datasets_->entry.getGroup("parameters")); });
}

RunDescription RunReader::description() const {
    RunDescription description{geometry(), storage(), parameters()};
    h5::reading(path_, [&] {
        if (const h5::Group& entry = datasets_->entry; has_dark(entry)) {
            description.dark = read_dark(entry);
            description.threshold = h5::read_image<float>(entry, "instrument/detector/threshold",
                                                          {geometry().rows(), geometry().columns()});
        }
    });
    return description;
}

double RunReader::timestamp(std::uint64_t frame_index) const {
    return h5::reading(path_, [&] { return read_row<double>(datasets_->timestamp, frame_index); });
}

std::span<const float> RunReader::values_of(const ReducedFrame& frame, std::vector<float>& scratch) const {
    return frame_values(frame, storage(), geometry(), scratch);
}

ReducedFrame RunReader::read(std::uint64_t frame_index) {
    return h5::reading(path_, [&] {
        Datasets& from = *datasets_;
        from.find_gaps(frame_index);
        ReducedFrame frame{.number = read_row<std::uint64_t>(from.number, frame_index),
                           .timestamp = timestamp(frame_index),
                           .status = static_cast<FrameStatus>(from.status.at(frame_index)),
                           .gaps = from.gaps};
        if (from.events) {
            from.events->read(frame_index, from.geometry);
            frame.index = from.events->indices;
            frame.intensity = from.events->values;
        }
        if (from.flagged) {
            from.flagged->read(frame_index, from.geometry);
            frame.flagged_index = from.flagged->indices;
            frame.flagged_word = from.flagged->values;
        }
        from.read_image(frame_index, frame);
        return frame;
    });
}

}  // namespace fccd
