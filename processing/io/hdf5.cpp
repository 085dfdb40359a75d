#include "processing/io/hdf5.h"

#include <unistd.h>

#include <array>
#include <fstream>
#include <mutex>

#include "processing/io/blosc_filter.h"

namespace fccd::h5 {

void prepare_thread() {
    static std::once_flag once;
    std::call_once(once, [] {
        H5dont_atexit();  // its clean-up can crash on a file whose last write failed
        blosc_filter::register_with_hdf5();
        HighFive::register_logging_callback([](auto&&...) {});
    });
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

File open(const std::filesystem::path& path) {
    prepare_thread();
    if (::access(path.c_str(), R_OK) != 0) {
        throw InputError{"cannot read {}: {}", path.string(), errno_text()};
    }
    try {
        // Only when needed, since a SWMR reader takes the missing end of a cut-off file for zeros.
        return File{path.string(), is_unclosed(path) ? File::ReadSWMR : File::ReadOnly};
    } catch (const HighFive::Exception& error) {
        const HighFive::Exception* cause = error.nextException();
        if (cause != nullptr && cause->getErrMinor() == H5E_CANTLOCKFILE) {
            throw InputError{"{} is locked by a program that has it open for writing. Close it there first",
                             path.string()};
        }
        throw InputError{"{} is not an HDF5 file, or is damaged or cut short", path.string()};
    }
}

bool is_unclosed(const std::filesystem::path& path) {
    // HDF5 has no call for this. The flags are byte 11 of a version 3 superblock.
    constexpr char swmr_write_flag = 4;
    std::array<char, 12> start{};
    std::ifstream{path, std::ios::binary}.read(start.data(), start.size());
    return start[8] == 3 && (start[11] & swmr_write_flag) != 0;
}

File create(const OutputFile& output, const std::string& creator) {
    prepare_thread();
    HighFive::FileAccessProps access;
    access.add(HighFive::FileVersionBounds{H5F_LIBVER_V110, H5F_LIBVER_V110});
    check(H5Pset_file_locking(access.getId(), false, true));  // OutputFile already shuts out other writers
    File file{output.working_path().string(), File::Truncate, access};
    file.createAttribute("creator", creator);
    file.createAttribute("default", std::string{"entry"});
    Group root = file.getGroup("/");
    create_group(root, "entry", "NXentry").createDataSet("program_name", std::string{"fccd " FCCD_VERSION});
    return file;
}

Error write_error(const std::filesystem::path& path, int error_number) {
    return Error{"cannot write {}: {}. Check that the disk is mounted and has free space", path.string(),
                 error_number != 0 ? errno_text(error_number) : "the HDF5 library refused"};
}

void check(herr_t status) {
    if (status < 0) {
        throw HighFive::Exception{"an HDF5 call failed"};
    }
}

Group create_group(Group& parent, const std::string& name, const std::string& nexus_class) {
    Group group = parent.createGroup(name);
    group.createAttribute("NX_class", nexus_class);
    return group;
}

void write_values(Group& group, const NamedValues& values) {
    for (const auto& [name, value] : values) {
        std::visit([&](const auto& held) { group.createDataSet(name, held); }, value);
    }
}

NamedValues read_values(const Group& group) {
    NamedValues values;
    for (const std::string& name : group.listObjectNames()) {
        const DataSet dataset = group.getDataSet(name);
        switch (dataset.getDataType().getClass()) {
            case HighFive::DataTypeClass::Enum:
                values[name] = dataset.read<bool>();
                break;
            case HighFive::DataTypeClass::Integer:
                values[name] = dataset.read<std::int64_t>();
                break;
            case HighFive::DataTypeClass::Float:
                values[name] = dataset.read<double>();
                break;
            default:
                values[name] = dataset.read<std::string>();
        }
    }
    return values;
}

DataSet create_dataset(Group& group, const std::string& name, const HighFive::DataType& type,
                       const Layout& layout) {
    HighFive::DataSetCreateProps properties;
    properties.add(HighFive::Chunking{std::vector<hsize_t>(layout.chunk.begin(), layout.chunk.end())});
    if (layout.compressed) {
        blosc_filter::add_to(properties.getId(), type.getSize(),
                             type.getSize() * HighFive::DataSpace{layout.chunk}.getElementCount());
    }
    if (!layout.fill.empty()) {
        check(H5Pset_fill_value(properties.getId(), type.getId(), layout.fill.data()));
    }
    Shape largest = layout.shape;
    if (layout.growing) {
        largest[0] = HighFive::DataSpace::UNLIMITED;
    }
    return group.createDataSet(name, HighFive::DataSpace{layout.shape, largest}, type, properties);
}

}  // namespace fccd::h5
