#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <highfive/highfive.hpp>

#include "processing/core/error.h"
#include "processing/core/settings.h"
#include "processing/io/output_file.h"

namespace fccd::h5 {

using HighFive::DataSet;
using HighFive::File;
using HighFive::Group;
using Shape = std::vector<std::size_t>;

/// Must come before a thread's first use of HDF5. `open` and `create` call it.
void prepare_thread();

/// Opens a file to read, also one that is being written or whose writer was killed.
[[nodiscard]] File open(const std::filesystem::path& path);
/// Whether a SWMR writer has the file open, or died before closing it.
[[nodiscard]] bool is_unclosed(const std::filesystem::path& path);
/// A NeXus file with its `/entry`.
[[nodiscard]] File create(const OutputFile& output, const std::string& creator);

/// Runs `read`, and turns what HDF5 throws into one line that names the file.
template <typename Read>
decltype(auto) reading(const std::filesystem::path& path, Read read) {
    try {
        return read();
    } catch (const HighFive::Exception& error) {
        throw InputError{"{} is damaged, or is not the kind of file expected here ({})", path.string(),
                         error.what()};
    }
}

[[nodiscard]] Error write_error(const std::filesystem::path& path, int error_number);

template <typename Write>
decltype(auto) writing(const std::filesystem::path& path, Write write) {
    try {
        errno = 0;
        return write();
    } catch (const HighFive::Exception&) {
        throw write_error(path, errno);
    }
}

/// For the few calls that HighFive does not wrap.
void check(herr_t status);

Group create_group(Group& parent, const std::string& name, const std::string& nexus_class);

/// Each value is a scalar dataset.
void write_values(Group& group, const NamedValues& values);
[[nodiscard]] NamedValues read_values(const Group& group);

struct Layout {
    Shape shape;
    Shape chunk;
    /// Whether the first dimension can grow.
    bool growing = false;
    bool compressed = false;
    /// The bytes of the value that unwritten elements read as. Empty means zero.
    std::span<const std::byte> fill{};
};

DataSet create_dataset(Group& group, const std::string& name, const HighFive::DataType& type,
                       const Layout& layout);

template <typename T>
void write_image(Group& group, const std::string& name, const Shape& shape, const std::vector<T>& pixels,
                 bool compressed) {
    create_dataset(group, name, HighFive::create_datatype<T>(),
                   {.shape = shape, .chunk = shape, .compressed = compressed})
        .write_raw(pixels.data());
}

/// Reads `count` steps of the first dimension, from `first` on.
template <typename T>
void read_rows(const DataSet& dataset, std::size_t first, std::size_t count, std::vector<T>& values) {
    Shape shape = dataset.getDimensions();
    Shape offset(shape.size());
    if (shape.empty() || first > shape[0] || count > shape[0] - first) {
        throw HighFive::DataSetException{dataset.getPath() + " is too short"};
    }
    offset[0] = first;
    shape[0] = count;
    values.resize(HighFive::DataSpace{shape}.getElementCount());
    if (!values.empty()) {
        dataset.select(offset, shape).read_raw(values.data());
    }
}

template <typename T>
[[nodiscard]] std::vector<T> read_image(const Group& group, const std::string& name, const Shape& shape) {
    const DataSet dataset = group.getDataSet(name);
    if (dataset.getDimensions() != shape) {
        throw HighFive::DataSetException{dataset.getPath() + " has the wrong shape"};
    }
    std::vector<T> pixels;
    read_rows(dataset, 0, shape[0], pixels);
    return pixels;
}

}  // namespace fccd::h5
