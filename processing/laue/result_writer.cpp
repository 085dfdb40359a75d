#include "processing/core/text.h"
#include "processing/laue/result_store.h"
#include "processing/laue/result_tables.h"

namespace fccd::laue {
namespace {

/// A table that grows, with the rows that wait for the next flush.
template <typename Row>
class Table {
public:
    Table(h5::Group& group, const std::string& name)
        : dataset_{h5::create_dataset(group, name, type_,
                                      {.shape = {0}, .chunk = {16384 / sizeof(Row)}, .growing = true})} {}

    Rows append(std::span<const Row> rows) {
        waiting_.insert(waiting_.end(), rows.begin(), rows.end());
        return {written_ + waiting_.size() - rows.size(), rows.size()};
    }

    [[nodiscard]] std::size_t waiting_bytes() const { return waiting_.size() * sizeof(Row); }

    void flush() {
        if (waiting_.empty()) {
            return;
        }
        dataset_.resize({written_ + waiting_.size()});
        dataset_.select(h5::Shape{written_}, h5::Shape{waiting_.size()}).write_raw(waiting_.data(), type_);
        h5::check(H5Dflush(dataset_.getId()));
        written_ += waiting_.size();
        waiting_.clear();
    }

private:
    HighFive::DataType type_ = row_type<Row>();
    h5::DataSet dataset_;
    std::vector<Row> waiting_;
    std::size_t written_ = 0;
};

/// Nothing can be added to a file that others follow, so each map is made now and gets its size at the end.
void create_map(h5::Group& group, const MapInfo& info) {
    h5::Shape shape{0, 0};
    h5::Shape largest(2, std::size_t{HighFive::DataSpace::UNLIMITED});
    std::vector<hsize_t> chunk{16, 64};
    HighFive::DataType type = HighFive::create_datatype<float>();
    if (info.kind == MapInfo::Kind::colour) {
        shape.push_back(3);
        largest.push_back(3);
        chunk.push_back(3);
        type = HighFive::create_datatype<std::uint8_t>();
    }
    HighFive::DataSetCreateProps properties;
    properties.add(HighFive::Chunking{chunk});
    h5::DataSet map =
        group.createDataSet(std::string{info.name}, HighFive::DataSpace{shape, largest}, type, properties);
    if (!info.unit.empty()) {
        map.createAttribute("units", std::string{info.unit});
    }
}

std::array<double, 6> numbers_of(const Grid& grid) {
    return {grid.x,
            grid.y,
            grid.step_x,
            grid.step_y,
            static_cast<double>(grid.columns),
            static_cast<double>(grid.rows)};
}

h5::Group describe(h5::File& file, const ScanDescription& description) {
    h5::Group entry = file.getGroup("entry");
    h5::Group parameters = h5::create_group(entry, "parameters", "NXparameters");
    h5::write_values(parameters, description.parameters);
    h5::Group laue = h5::create_group(entry, "laue", "NXcollection");
    h5::write_values(laue, {{"format_version", result_version},
                            {"started", seconds_now()},
                            {"tilt_degrees", description.tilt_degrees},
                            {"geometry", description.geometry}});
    std::vector<std::string> names;
    std::vector<std::string> definitions;
    for (const Phase& phase : description.phases) {
        names.push_back(phase.name);
        definitions.push_back(phase.definition);
    }
    laue.createDataSet("phase_names", names);
    laue.createDataSet("phase_cifs", definitions);
    return laue;
}

}  // namespace

struct ResultWriter::Datasets {
    h5::File file;
    h5::Group laue;
    Table<char> text{laue, "text"};
    Table<Peak> peaks{laue, "peaks"};
    Table<Spot> spots{laue, "spots"};
    Table<Grain> grains{laue, "grains"};
    Table<PointRow> points{laue, "points"};
    h5::DataSet expected = laue.createDataSet("points_expected", std::uint64_t{0});
    h5::DataSet complete = laue.createDataSet("complete", std::uint8_t{0});
    h5::DataSet grid;

    Datasets(const OutputFile& output, const ScanDescription& description)
        : file{h5::create(output, "fccd laue index")},
          laue{describe(file, description)},
          grid{laue.createDataSet("grid", numbers_of(description.grid.value_or(Grid{})))} {
        {
            h5::Group maps = h5::create_group(laue, "maps", "NXcollection");
            for (const MapInfo& info : map_table()) {
                create_map(maps, info);
            }
        }
        file.startSWMRWrite();
    }

    [[nodiscard]] std::size_t waiting_bytes() const {
        return text.waiting_bytes() + peaks.waiting_bytes() + spots.waiting_bytes() + grains.waiting_bytes() +
               points.waiting_bytes();
    }

    /// The points come after the rows that they refer to.
    void flush() {
        text.flush();
        peaks.flush();
        spots.flush();
        grains.flush();
        points.flush();
    }

    void write_maps(Maps& maps) {
        const Grid& cells = maps.grid();
        grid.write(numbers_of(cells));
        for (const MapInfo& info : map_table()) {
            h5::DataSet map = laue.getDataSet(std::format("maps/{}", info.name));
            if (info.kind == MapInfo::Kind::colour) {
                map.resize({cells.rows, cells.columns, 3});
                map.write_raw(maps.colours(info.name).front().data());
            } else {
                map.resize({cells.rows, cells.columns});
                map.write_raw(maps.values(info.name).values.data());
            }
        }
    }
};

ResultWriter::ResultWriter(const OutputFile& output, const ScanDescription& description) : output_{output} {
    output.require_room(mebibyte);
    datasets_ = h5::writing(output.path(), [&] { return std::make_unique<Datasets>(output, description); });
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::append(const Pattern& pattern) {
    Datasets& to = *datasets_;
    const PointRow row{pattern.point,
                       to.peaks.append(pattern.peaks),
                       to.grains.append(pattern.grains),
                       to.spots.append(pattern.spots),
                       to.text.append(pattern.file),
                       to.text.append(pattern.note)};
    to.points.append({&row, 1});
    if (to.waiting_bytes() > 4 * mebibyte) {
        flush(0);
    }
}

void ResultWriter::flush(std::uint64_t expected) {
    h5::prepare_thread();
    output_.require_room(datasets_->waiting_bytes() + mebibyte);
    h5::writing(output_.path(), [&] {
        datasets_->flush();
        if (expected > 0) {
            datasets_->expected.write(expected);
            h5::check(H5Dflush(datasets_->expected.getId()));
        }
    });
}

void ResultWriter::finish(Maps& maps, std::uint64_t expected, bool complete) {
    flush(expected);
    const Grid& grid = maps.grid();
    output_.require_room((grid.rows + 16) * (grid.columns + 64) * sizeof(float) * map_table().size() +
                         mebibyte);
    h5::writing(output_.path(), [&] {
        if (grid.cells() > 1) {
            datasets_->write_maps(maps);
            datasets_->file.flush();
        }
        datasets_->complete.write(static_cast<std::uint8_t>(complete));
        datasets_->file.flush();
        datasets_.reset();
    });
}

}  // namespace fccd::laue
