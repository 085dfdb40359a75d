#include <bit>
#include <cmath>
#include <mutex>

#include "processing/io/hdf5.h"
#include "processing/io/store/chunk_source.h"
#include "processing/io/store/zarr_names.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;

/// HDF5 may be built without locks of its own.
std::mutex library;

std::vector<std::string> datasets_in(const h5::File& file, int least_axes) {
    std::vector<std::string> names;
    h5::check(H5Ovisit3(
        file.getId(), H5_INDEX_NAME, H5_ITER_INC,
        [](hid_t /*root*/, const char* name, const H5O_info2_t* about, void* found) {
            if (about->type == H5O_TYPE_DATASET) {
                static_cast<std::vector<std::string>*>(found)->push_back(std::string{"/"} + name);
            }
            return 0;
        },
        &names, H5O_INFO_BASIC));
    std::erase_if(names, [&](const std::string& name) {
        return std::ssize(file.getDataSet(name).getDimensions()) < least_axes;
    });
    return names;
}

h5::DataSet find_dataset(const fs::path& path, const std::string& name) {
    const h5::File file = h5::open(path);
    if (!name.empty() && file.exist(name) && file.getObjectType(name) == HighFive::ObjectType::Dataset) {
        return file.getDataSet(name);
    }
    const std::vector<std::string> volumes = datasets_in(file, 3);
    if (name.empty() && volumes.size() == 1) {
        return file.getDataSet(volumes.front());
    }
    std::string listed;
    for (const std::string& each : std::span{volumes}.first(std::min<std::size_t>(volumes.size(), 8))) {
        listed += (listed.empty() ? ", such as " : ", ") + each;
    }
    throw InputError{"{} has {}{} datasets of three axes or more{}. Choose one with --dataset", path.string(),
                     name.empty() ? "" : std::format("no dataset {}. It has ", name), volumes.size(), listed};
}

/// In the order of SampleType.
std::array<hid_t, 10> native_types() {
    return {H5T_NATIVE_UINT8, H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
            H5T_NATIVE_INT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT64,  H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
}

class Hdf5Source : public ChunkSource {
public:
    Hdf5Source(const fs::path& path, const std::string& name)
        : path_{path}, dataset_{std::make_unique<h5::DataSet>(find_dataset(path, name))} {
        const h5::Shape shape = dataset_->getDimensions();
        const HighFive::DataType type = dataset_->getDataType();
        const bool real = type.getClass() == HighFive::DataTypeClass::Float;
        if (shape.size() < 2 || shape.size() > 5 ||
            (!real && type.getClass() != HighFive::DataTypeClass::Integer) ||
            !std::has_single_bit(type.getSize()) || type.getSize() > 8) {
            throw InputError{
                "{} of {} must hold numbers along two to five axes. Choose another with --dataset",
                dataset_->getPath(), path.string()};
        }
        const auto integer = static_cast<SampleType>(
            2 * std::countr_zero(type.getSize()) + (!real && H5Tget_sign(type.getId()) == H5T_SGN_2 ? 1 : 0));
        const SampleType as_real = type.getSize() == 8 ? SampleType::f64 : SampleType::f32;
        layout.type = real ? as_real : integer;
        axes_ = std::span{zarr::axes}.last(shape.size());

        const auto properties = dataset_->getCreatePropertyList();
        std::vector<hsize_t> chunk(shape.size(), 1);
        reads_any_box = H5Pget_layout(properties.getId()) != H5D_CHUNKED;
        if (reads_any_box) {
            std::ranges::transform(std::span{shape}.last(2), chunk.end() - 2,
                                   [](std::size_t side) { return std::min<hsize_t>(side, 512); });
        } else {
            h5::check(H5Pget_chunk(properties.getId(), static_cast<int>(chunk.size()), chunk.data()));
        }
        Level level{{1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}};
        for (std::size_t i = 0; i < shape.size(); ++i) {
            level.shape.*axes_[i] = shape[i];
            level.chunk.*axes_[i] = chunk[i];
        }
        check_level(level, layout.type, path.string());
        layout.shape = levels.emplace_back(level).shape;
        // As Fiji and ilastik write it.
        if (dataset_->hasAttribute("element_size_um")) {
            const auto sizes = dataset_->getAttribute("element_size_um").read<std::vector<double>>();
            for (std::size_t i = 1; i <= std::min<std::size_t>(sizes.size(), 3); ++i) {
                const double size = sizes[sizes.size() - i];
                layout.voxel_um.at(3 - i) = size > 0 && size < INFINITY ? size : 0;
            }
        }
    }
    Hdf5Source(const Hdf5Source&) = delete;
    Hdf5Source& operator=(const Hdf5Source&) = delete;
    ~Hdf5Source() override {
        const std::scoped_lock lock{library};
        dataset_.reset();
    }

    void read(const ChunkId& id, std::span<std::byte> samples) override {
        const Extent& size = levels.front().chunk;
        read_slab(Extent::of(id.place.t * size.t, id.place.c * size.c, levels.front().box_of(id.place).low),
                  size, samples.data());
    }

    void read_box(const StackId& stack, const VoxelSpan& into) override {
        read_slab(Extent::of(stack.t, stack.c, into.box.low), Extent::of(1, 1, into.box.sizes()), into.data);
    }

private:
    void read_slab(const Extent& first, const Extent& size, std::byte* samples) {
        h5::Shape start;
        h5::Shape room;
        h5::Shape count;
        for (const auto axis : axes_) {
            start.push_back(first.*axis);
            room.push_back(size.*axis);
            count.push_back(std::min(size.*axis, layout.shape.*axis - first.*axis));
        }
        const std::scoped_lock lock{library};
        h5::prepare_thread();
        const auto part_of = [&](const HighFive::DataSpace& space, const h5::Shape& corner) {
            return HighFive::HyperSlab{HighFive::RegularHyperSlab{corner, count}}.apply(space);
        };
        if (H5Dread(dataset_->getId(), native_types().at(std::to_underlying(layout.type)),
                    part_of(HighFive::DataSpace{room}, h5::Shape(room.size())).getId(),
                    part_of(dataset_->getSpace(), start).getId(), H5P_DEFAULT, samples) < 0) {
            throw InputError{
                "{} of {} is damaged at z {}, y {}, x {}, or has a compression other than gzip and Blosc",
                dataset_->getPath(),
                path_.string(),
                first.z,
                first.y,
                first.x};
        }
    }

    fs::path path_;
    std::unique_ptr<h5::DataSet> dataset_;
    std::span<std::size_t Extent::* const> axes_;
};

}  // namespace

std::unique_ptr<ChunkSource> open_hdf5(const fs::path& path, const std::string& dataset) {
    const std::scoped_lock lock{library};
    return h5::reading(path, [&] { return std::make_unique<Hdf5Source>(path, dataset); });
}

bool is_hdf5(const fs::path& path) {
    const std::scoped_lock lock{library};
    h5::prepare_thread();
    return H5Fis_accessible(path.c_str(), H5P_DEFAULT) > 0;
}

}  // namespace fccd
