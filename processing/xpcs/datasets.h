#pragma once

#include "processing/io/hdf5.h"

/// Datasets as the XPCS programs in Python write and expect them.
namespace fccd::xpcs {

/// All values of a dataset of any shape, converted to T.
template <typename T>
[[nodiscard]] std::vector<T> read_flat(const h5::Group& group, const std::string& name) {
    constexpr std::size_t most_values = std::size_t{1} << 30U;
    const h5::DataSet dataset = group.getDataSet(name);
    if (dataset.getElementCount() > most_values) {
        throw HighFive::DataSetException{dataset.getPath() + " is impossibly large"};
    }
    std::vector<T> values(dataset.getElementCount());
    if (!values.empty()) {
        dataset.read_raw(values.data());
    }
    return values;
}

/// `absent` if there is no such dataset.
[[nodiscard]] inline double read_number(const h5::Group& group, const std::string& name, double absent) {
    const auto values = group.exist(name) ? read_flat<double>(group, name) : std::vector<double>{};
    return values.empty() ? absent : values.front();
}

/// With `deflate`, in gzip, which every reader has.
template <typename T>
void write_shaped(h5::Group& group, const std::string& name, const h5::Shape& shape,
                  const std::vector<T>& values, bool deflate = false) {
    HighFive::DataSetCreateProps properties;
    if (deflate) {
        properties.add(HighFive::Chunking{std::vector<hsize_t>(shape.begin(), shape.end())});
        properties.add(HighFive::Deflate{1});
    }
    h5::DataSet dataset = group.createDataSet<T>(name, HighFive::DataSpace{shape}, properties);
    if (!values.empty()) {
        dataset.write_raw(values.data());
    }
}

}  // namespace fccd::xpcs
