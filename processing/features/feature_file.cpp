#include "processing/features/feature_file.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "processing/core/buffer.h"
#include "processing/core/text.h"
#include "processing/io/hdf5.h"

namespace fccd::features {
namespace {

using HighFive::create_datatype;
using plugin::Output;

constexpr std::size_t chunk_bytes = 32768;
/// What a reader or a writer holds at a time.
constexpr std::size_t held_bytes = 2 * mebibyte;

HighFive::DataType stored_type(Output::Type type) {
    return std::array<HighFive::DataType, 4>{create_datatype<double>(), create_datatype<float>(),
                                             create_datatype<std::int64_t>(),
                                             create_datatype<std::uint32_t>()}
        .at(std::to_underlying(type));
}

/// A dataset that grows, with the rows that wait to be written.
template <typename T>
class Growing {
public:
    Growing(h5::Group& root, const std::string& path, std::size_t width = 1,
            const HighFive::DataType& type = create_datatype<T>())
        : width_{width},
          dataset_{h5::create_dataset(root, path, type,
                                      {.shape = shape(0),
                                       .chunk = shape(std::max<std::size_t>(chunk_bytes / 8 / width, 1)),
                                       .growing = true})} {}

    std::vector<T> waiting;

    [[nodiscard]] h5::DataSet& dataset() { return dataset_; }
    [[nodiscard]] std::uint64_t rows() const { return written_ + waiting.size() / width_; }

    void write() {
        if (waiting.empty()) {
            return;
        }
        dataset_.resize(shape(rows()));
        h5::Shape offset(shape(0).size());
        offset[0] = written_;
        auto place = dataset_.select(offset, shape(rows() - written_));
        if constexpr (std::is_same_v<T, std::string>) {
            place.write(waiting);
        } else {
            place.write_raw(waiting.data());
        }
        written_ = rows();
        waiting.clear();
    }

private:
    [[nodiscard]] h5::Shape shape(std::size_t rows) const {
        return width_ == 1 ? h5::Shape{rows} : h5::Shape{rows, width_};
    }

    std::size_t width_;
    h5::DataSet dataset_;
    std::uint64_t written_ = 0;
};

struct FieldSets {
    Growing<double> values;
    std::optional<Growing<std::uint64_t>> starts{};

    FieldSets(h5::Group& root, const Field& field)
        : values{root, field.path, field.output.width, stored_type(field.output.stored_as)} {
        if (!field.output.help.empty()) {
            values.dataset().createAttribute("long_name", field.output.help);
        }
        if (field.output.likeness != Output::Likeness::none) {
            values.dataset().createAttribute(
                "likeness",
                std::string{field.output.likeness == Output::Likeness::vector ? "vector" : "histogram"});
        }
        if (field.output.ragged) {
            starts.emplace(root, field.path + "_ptr").waiting = {0};
        }
    }
};

/// Names on the heap would otherwise fill HDF5's cache, up to 32 MiB of them and several times that in
/// memory.
void keep_cache_small(const h5::File& file) {
    H5AC_cache_config_t config{};
    config.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    h5::check(H5Fget_mdc_config(file.getId(), &config));
    config.set_initial_size = true;
    config.initial_size = config.min_size = config.max_size = mebibyte;
    h5::check(H5Fset_mdc_config(file.getId(), &config));
}

}  // namespace

struct FeatureWriter::Datasets {
    h5::File file;
    h5::Group root = file.getGroup("/");
    Growing<std::string> files{root, "files"};
    Growing<std::uint64_t> frames{root, "frame"};
    Growing<std::string> skipped_files{root, "skipped/files"};
    Growing<std::uint64_t> skipped_frames{root, "skipped/frame"};
    Growing<std::string> reasons{root, "skipped/reasons"};
    std::deque<FieldSets> fields{};
    h5::DataSet images = root.createDataSet("images", std::uint64_t{0});
    h5::DataSet complete = root.createDataSet("complete", std::uint8_t{0});
    std::size_t waiting_bytes = 0;

    /// The count comes after the rows that it vouches for.
    void commit() {
        for (auto* texts : {&files, &skipped_files, &reasons}) {
            texts->write();
        }
        frames.write();
        skipped_frames.write();
        for (FieldSets& field : fields) {
            field.values.write();
            if (field.starts) {
                field.starts->write();
            }
        }
        file.flush();
        images.write(files.rows());
        file.flush();
        waiting_bytes = 0;
    }
};

FeatureWriter::FeatureWriter(const OutputFile& output, const std::vector<Field>& fields,
                             const NamedValues& parameters)
    : output_{output} {
    output.require_room(mebibyte);
    h5::writing(output.path(), [&] {
        datasets_ = std::make_unique<Datasets>(h5::create(output, "fccd features"));
        for (const Field& field : fields) {
            datasets_->fields.emplace_back(datasets_->root, field);
        }
        {
            h5::Group entry = datasets_->root.getGroup("entry");
            h5::write_values(entry, {{"features_version", format_version},
                                     {"folder", std::filesystem::current_path().string()}});
            h5::Group group = h5::create_group(entry, "parameters", "NXparameters");
            h5::write_values(group, parameters);
        }
        keep_cache_small(datasets_->file);
        datasets_->file.startSWMRWrite();
    });
}

FeatureWriter::~FeatureWriter() = default;

void FeatureWriter::append(const Record& record) {
    Datasets& to = *datasets_;
    const bool skipped = !record.problem.empty();
    (skipped ? to.skipped_files : to.files).waiting.push_back(record.name);
    (skipped ? to.skipped_frames : to.frames).waiting.push_back(record.frame);
    to.waiting_bytes += 64 + record.name.size() + record.problem.size();
    if (skipped) {
        to.reasons.waiting.push_back(record.problem);
    }
    for (std::size_t i = 0; i < record.values.size(); ++i) {
        auto& [values, starts] = to.fields.at(i);
        values.waiting.insert(values.waiting.end(), record.values[i].begin(), record.values[i].end());
        if (starts) {
            starts->waiting.push_back(values.rows());
        }
        to.waiting_bytes += (record.values[i].size() + 1) * sizeof(double);
    }
    if (to.waiting_bytes > held_bytes) {
        commit();
    }
}

void FeatureWriter::commit() {
    h5::prepare_thread();
    output_.require_room(datasets_->waiting_bytes + 2 * mebibyte);
    h5::writing(output_.path(), [&] { datasets_->commit(); });
}

void FeatureWriter::finish(bool complete) {
    commit();
    h5::writing(output_.path(), [&] {
        datasets_->complete.write(static_cast<std::uint8_t>(complete));
        datasets_->file.flush();
        datasets_.reset();
    });
}

struct FeatureReader::File : h5::File {};

FeatureReader::FeatureReader(std::filesystem::path path)
    : path_{std::move(path)}, file_{std::make_unique<File>(h5::open(path_))} {
    h5::reading(path_, [&] {
        if (!file_->exist("entry") || !file_->getGroup("entry").exist("features_version")) {
            throw InputError{"{} was not made by fccd features", path_.string()};
        }
        if (file_->getDataSet("entry/features_version").read<std::int64_t>() > format_version) {
            throw InputError{"{} was made by a newer fccd. Use that one", path_.string()};
        }
        keep_cache_small(*file_);
        images_ = file_->getDataSet("images").read<std::uint64_t>();
        complete_ = file_->getDataSet("complete").read<std::uint8_t>() != 0;
        parameters_ = h5::read_values(file_->getGroup("entry/parameters"));
        folder_ = file_->getDataSet("entry/folder").read<std::string>();
    });
}

FeatureReader::~FeatureReader() = default;

std::vector<Field> FeatureReader::comparable() const {
    std::vector<Field> fields;
    h5::reading(path_, [&] {
        for (const std::string_view kind : split(std::get<std::string>(parameters_.at("kind")), ",")) {
            const h5::Group group = file_->getGroup(std::string{kind});
            for (const std::string& name : group.listObjectNames()) {
                if (const h5::DataSet dataset = group.getDataSet(name); dataset.hasAttribute("likeness")) {
                    const h5::Shape shape = dataset.getDimensions();
                    fields.push_back(
                        {std::format("{}/{}", kind, name),
                         {.name = name,
                          .width = shape.size() > 1 ? shape[1] : 1,
                          .ragged = group.exist(name + "_ptr"),
                          .likeness = dataset.getAttribute("likeness").read<std::string>() == "vector"
                                          ? Output::Likeness::vector
                                          : Output::Likeness::histogram}});
                }
            }
        }
    });
    return fields;
}

namespace {

/// The values of one field, for some images in a row.
class Stretch {
public:
    Stretch(const h5::File& file, const Field& field)
        : width_{field.output.width}, dataset_{file.getDataSet(field.path)} {
        if (field.output.ragged) {
            pointers_ = file.getDataSet(field.path + "_ptr");
        }
    }

    [[nodiscard]] std::size_t total_bytes() const { return dataset_.getElementCount() * sizeof(double); }

    void load(std::size_t first, std::size_t count) {
        starts_.resize(count + 1);
        pointers_ ? h5::read_rows(*pointers_, first, count + 1, starts_)
                  : void(std::ranges::iota(starts_, first));
        h5::read_rows(dataset_, starts_.front(), starts_.back() - starts_.front(), values_);
        if (!std::ranges::is_sorted(starts_) ||
            values_.size() != (starts_.back() - starts_.front()) * width_) {
            throw HighFive::DataSetException{dataset_.getPath() + " has the wrong shape"};
        }
    }

    void get(std::size_t i, std::vector<double>& values) const {
        const auto at = [&](std::size_t image) {
            return values_.data() + (starts_[image] - starts_[0]) * width_;
        };
        values.assign(at(i), at(i + 1));
    }

private:
    std::size_t width_;
    h5::DataSet dataset_;
    std::optional<h5::DataSet> pointers_;
    std::vector<std::uint64_t> starts_;
    std::vector<double> values_;
};

}  // namespace

void FeatureReader::read(std::span<const Field> fields,
                         const std::function<void(const Record&)>& take) const {
    h5::reading(path_, [&] {
        std::vector<Stretch> stretches;
        std::size_t bytes_each = 128;
        for (const Field& field : fields) {
            bytes_each += stretches.emplace_back(*file_, field).total_bytes() / (images_ + 1);
        }
        const h5::DataSet files = file_->getDataSet("files");
        const h5::DataSet frames = file_->getDataSet("frame");
        std::vector<std::uint64_t> numbers;
        Record record;
        record.values.resize(fields.size());
        for (std::size_t first = 0, count = 0; first < images_; first += count) {
            count = std::min(held_bytes / bytes_each + 1, images_ - first);
            auto names = files.select(h5::Shape{first}, h5::Shape{count}).read<std::vector<std::string>>();
            h5::read_rows(frames, first, count, numbers);
            for (Stretch& stretch : stretches) {
                stretch.load(first, count);
            }
            for (std::size_t i = 0; i < count; ++i) {
                record.name = std::move(names[i]);
                record.frame = numbers[i];
                for (std::size_t field = 0; field < fields.size(); ++field) {
                    stretches[field].get(i, record.values[field]);
                }
                take(record);
            }
        }
    });
}

}  // namespace fccd::features
