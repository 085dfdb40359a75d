#include "processing/fastccd/run_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <limits>
#include <thread>

#include "processing/fastccd/dark_file.h"
#include "processing/io/column.h"

namespace fccd {
namespace {

using HighFive::create_datatype;

/// Large enough to spread HDF5's cost for each chunk, small enough to rewrite at every commit.
constexpr std::size_t events_per_chunk = std::size_t{1} << 17U;
constexpr std::size_t end_reason_bytes = 512;
/// Enough for the unfinished chunks, twice over, and for HDF5's own records.
constexpr std::uint64_t closing_bytes = 4 * mebibyte;
constexpr float unknown_value = std::numeric_limits<float>::quiet_NaN();

/// Where the columns of one file go.
struct Place {
    ChunkPipeline& pipeline;
    const std::filesystem::path& path;
    h5::Group group;

    template <typename T>
    Column column(const std::string& name, const h5::Shape& row = {}, std::size_t rows_per_chunk = 0,
                  std::span<const std::byte> fill = {}) {
        return {pipeline, path, group, name, {create_datatype<T>(), row, rows_per_chunk, fill}};
    }
};

/// A list of pixels and their values for each frame.
struct PixelLists {
    Column index;
    Column value;
    Column pointer;

    PixelLists(Place& place, const std::string& index_name, const std::string& value_name,
               const std::string& pointer_name)
        : index{place.column<std::uint32_t>(index_name, {}, events_per_chunk)},
          value{place.column<std::uint16_t>(value_name, {}, events_per_chunk)},
          pointer{place.column<std::uint64_t>(pointer_name)} {
        append({}, {});
    }

    void append(std::span<const std::uint32_t> indices, std::span<const std::uint16_t> values) {
        index.append(std::as_bytes(indices));
        value.append(std::as_bytes(values));
        pointer.append(bytes_of(index.rows()));
    }

    void flush() {
        index.flush();
        value.flush();
        pointer.flush();
    }
};

struct Snapshots {
    Column images;
    Column frame_index;
};

h5::Group describe(h5::File& file, const RunDescription& description) {
    const h5::Shape shape{description.geometry.rows(), description.geometry.columns()};
    h5::Group entry = file.getGroup("entry");
    entry.createDataSet("storage", std::string{name_of(description.storage)});
    entry.createAttribute("default", std::string{"data"});
    h5::Group parameters = h5::create_group(entry, "parameters", "NXcollection");
    h5::write_values(parameters, description.parameters);

    h5::Group detector = write_entry_header(entry);
    if (description.dark) {
        write_dark(detector, *description.dark, /*compressed=*/true);
        h5::write_image(detector, "threshold", shape, description.threshold, /*compressed=*/true);
    }

    h5::Group data = h5::create_group(entry, "data", "NXdata");
    const bool sparse = description.storage == Storage::sparse;
    data.createAttribute("signal", std::string{sparse ? "intensity" : "data"});
    if (sparse) {
        // What fabio looks for. It takes the shape from the mask, which reads as zeros and takes no space.
        entry.createAttribute("pyFAI_sparse_frames", std::string{"data"});
        h5::create_dataset(data, "mask", create_datatype<float>(), {.shape = shape, .chunk = shape});
        h5::Group process = h5::create_group(entry, "sparsify", "NXprocess");
        h5::create_group(process, "configuration", "NXnote").createDataSet("data", std::string{"{}"});
    }
    return data;
}

/// HDF5 holds an abandoned file open for as long as the daemon runs, so deleting it would free no room.
void empty_once_deleted(const std::filesystem::path& path) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }
    std::thread{[descriptor] {
        for (struct stat status{}; ::fstat(descriptor, &status) == 0;) {
            if (status.st_nlink == 0) {
                std::ignore = ::ftruncate(descriptor, 0);
                break;
            }
            std::this_thread::sleep_for(std::chrono::milliseconds{500});
        }
        ::close(descriptor);
    }}.detach();
}

}  // namespace

/// Everything is created here, since HDF5 allows nothing new once readers may follow.
struct RunFile::Datasets {
    h5::File file;
    h5::Group entry;
    Place data;
    Column number = data.column<std::uint64_t>("frame_number");
    Column timestamp = data.column<double>("timestamp");
    Column status = data.column<std::uint8_t>("status");
    Column lost = data.column<std::uint64_t>("lost", {3});
    std::optional<PixelLists> events;
    std::optional<PixelLists> flagged;
    std::optional<Column> images;
    std::optional<Snapshots> snapshots;
    std::vector<h5::DataSet> counters;
    h5::DataSet complete = entry.createDataSet("complete", std::uint8_t{0});
    HighFive::FixedLengthStringType reason_type{end_reason_bytes, HighFive::StringPadding::NullPadded,
                                                HighFive::CharacterSet::Utf8};
    h5::DataSet end_reason = entry.createDataSet("end_reason", HighFive::DataSpace::Scalar(), reason_type);

    Datasets(const OutputFile& output, ChunkPipeline& pipeline, const RunDescription& description)
        : file{h5::create(output, description.storage == Storage::sparse
                                      ? "pyFAI-compatible fccd " FCCD_VERSION
                                      : "fccd " FCCD_VERSION)},
          entry{file.getGroup("entry")},
          data{pipeline, output.path(), describe(file, description)} {
        const h5::Shape shape{description.geometry.rows(), description.geometry.columns()};
        if (description.storage == Storage::raw) {
            images.emplace(data.column<std::uint16_t>("data", shape, 1, bytes_of(pixel_word::bad_bit)));
        } else {
            flagged.emplace(data, "flagged_index", "flagged_word", "flagged_ptr");
        }
        if (description.storage == Storage::dense) {
            images.emplace(data.column<float>("data", shape, 1, bytes_of(unknown_value)));
        }
        if (description.storage == Storage::sparse) {
            events.emplace(data, "index", "intensity", "frame_ptr");
            Place place{pipeline, output.path(), h5::create_group(entry, "snapshots", "NXcollection")};
            snapshots.emplace(place.column<std::uint16_t>("data", shape, 1),
                              place.column<std::uint64_t>("frame_index"));
        }
        h5::Group group = h5::create_group(entry, "counters", "NXcollection");
        for (const CounterInfo& counter : counter_table()) {
            counters.push_back(group.createDataSet(std::string{counter.name}, std::uint64_t{0}));
        }
        write_state({});
        file.startSWMRWrite();
    }

    /// Whatever counts or points at rows comes after them, and the count of frames last of all.
    void flush() {
        if (images) {
            images->flush();
        }
        if (snapshots) {
            snapshots->images.flush();
            snapshots->frame_index.flush();
        }
        if (flagged) {
            flagged->flush();
        }
        lost.flush();
        number.flush();
        timestamp.flush();
        status.flush();
        if (events) {
            events->flush();
        }
    }

    void write_state(const RunState& state) {
        for (std::size_t i = 0; i < counters.size(); ++i) {
            counters[i].write(state.counters.*counter_table()[i].member);
            counters[i].flush();
        }
        std::string reason = state.end_reason;
        reason.resize(end_reason_bytes);
        end_reason.write_raw(reason.data(), reason_type);
        end_reason.flush();
        complete.write(static_cast<std::uint8_t>(state.complete));
        complete.flush();
    }
};

RunFile::RunFile(const OutputFile& output, ChunkPipeline& pipeline, const RunDescription& description)
    : output_{output}, pipeline_{pipeline} {
    const std::uint64_t dark_bytes = description.dark ? description.dark->size_bytes() : 0;
    output.require_room(dark_bytes + std::span{description.threshold}.size_bytes() + closing_bytes);
    h5::writing(output.path(),
                [&] { datasets_ = std::make_unique<Datasets>(output, pipeline, description); });
    pipeline_.submit(h5::prepare_thread);
    commit({});
    pipeline_.drain();
}

RunFile::~RunFile() {
    pipeline_.reset();
    // After a failed write, closing would flush sizes and pointers for data that never reached the disk.
    if (datasets_.release() != nullptr && output_.in_place()) {
        empty_once_deleted(output_.working_path());
    }
}

void RunFile::append(const ReducedFrame& frame) {
    constexpr std::uint64_t bookkeeping_bytes = 128;
    reserve_room(frame.size_bytes() + (1 + frame.gaps.size()) * bookkeeping_bytes);
    Datasets& to = *datasets_;
    const std::uint64_t frame_index = totals_.frames_expected;
    if (to.images && frame.status == FrameStatus::missing) {
        to.images->skip_row();
    } else if (to.images) {
        to.images->append(frame.dense.empty() ? std::as_bytes(frame.raw) : std::as_bytes(frame.dense));
    }
    if (to.snapshots && !frame.raw.empty()) {
        to.snapshots->images.append(std::as_bytes(frame.raw));
        to.snapshots->frame_index.append(bytes_of(frame_index));
    }
    if (to.events) {
        to.events->append(frame.index, frame.intensity);
        totals_.events += frame.index.size();
    }
    if (to.flagged) {
        to.flagged->append(frame.flagged_index, frame.flagged_word);
    }
    for (const PacketRange& gap : frame.gaps) {
        to.lost.append(bytes_of(std::array{frame_index, gap.first, gap.count}));
    }
    to.number.append(bytes_of(frame.number));
    to.timestamp.append(bytes_of(frame.timestamp));
    to.status.append(bytes_of(frame.status));
    totals_.count_frames(frame.status);
}

void RunFile::commit(const RunState& state) {
    datasets_->flush();
    RunState stored = state;
    stored.counters.set_totals(totals_);
    pipeline_.submit(
        [this, stored] { h5::writing(output_.path(), [&] { datasets_->write_state(stored); }); });
    known_room_bytes_ = 0;  // others may be filling the disk too
}

void RunFile::close(const RunState& state) {
    commit(state);
    pipeline_.submit([this] {
        h5::writing(output_.path(), [&] { datasets_->file.flush(); });
        datasets_.reset();
    });
    pipeline_.drain();
}

void RunFile::reserve_room(std::uint64_t bytes) {
    if (bytes > known_room_bytes_) {
        const std::uint64_t spoken_for = pipeline_.queued_bytes() + closing_bytes;
        const std::uint64_t room = output_.room_bytes();
        known_room_bytes_ = room - std::min(room, spoken_for);
    }
    if (bytes > known_room_bytes_) {
        pipeline_.drain();  // what is queued takes less once it is compressed
        output_.require_room(bytes + closing_bytes);
    }
    known_room_bytes_ -= std::min(known_room_bytes_, bytes);
}

}  // namespace fccd
