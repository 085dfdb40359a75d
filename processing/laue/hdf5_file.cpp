#include <cmath>
#include <numbers>

#include "processing/core/text.h"
#include "processing/fastccd/run_reader.h"
#include "processing/io/hdf5.h"
#include "processing/laue/detector_image.h"
#include "processing/laue/kernels.h"

namespace fccd::laue {
namespace {

namespace fs = std::filesystem;

/// A run of the FastCCD, also while it is being taken.
class RunFile : public ImageFile {
public:
    explicit RunFile(const fs::path& path) : path_{path}, reader_{path}, dark_{reader_.description().dark} {
        if (reader_.geometry().channel_width() != Geometry::min_channel_width) {
            throw InputError{"{} has overscan columns between its pixels. Take Laue runs 960 columns wide",
                             path.string()};
        }
    }

    [[nodiscard]] std::size_t frames() const override { return reader_.frames(); }
    [[nodiscard]] bool exclusive() const override { return true; }

    bool follow() override {
        const bool written = OutputFile::is_being_written(path_);  // asked first, so that no frame is missed
        reader_.refresh();
        return written && !reader_.state().complete;
    }

    void read(std::size_t frame, DetectorImage& image) override {
        const ReducedFrame stored = reader_.read(frame);
        if (stored.status == FrameStatus::missing) {
            throw InputError{"frame {} of {} never arrived", frame, path_.string()};
        }
        image.reset(reader_.geometry().columns(), reader_.geometry().rows());
        const std::span<float> pixels = image.pixels();
        std::ranges::copy(reader_.values_of(stored, scratch_), pixels.begin());
        image.saturation = UINT16_MAX;
        if (reader_.storage() == Storage::raw) {
            prepare_raw(stored.raw, image);
        }
        for (std::size_t i = 0; dark_ && i < dark_->pixel_mask.size(); ++i) {
            pixels[i] = dark_->pixel_mask[i] == 0 ? pixels[i] : std::numeric_limits<float>::quiet_NaN();
        }
    }

private:
    /// Words of the coarser gain ranges are on another scale, so they count as saturated.
    void prepare_raw(std::span<const std::uint16_t> words, DetectorImage& image) const {
        const std::span<float> pixels = image.pixels();
        for (std::size_t i = 0; i < pixels.size(); ++i) {
            if ((words[i] & pixel_word::gain_mask) != 0 && !std::isnan(pixels[i])) {
                pixels[i] = image.saturation;
            } else if (dark_) {
                pixels[i] -= dark_->ranges[0].mean[i];
            }
        }
    }

    fs::path path_;
    RunReader reader_;
    std::optional<Dark> dark_;
    std::vector<float> scratch_;
};

SampleType sample_type(const HighFive::DataType& type) {
    if (type.getClass() != HighFive::DataTypeClass::Integer || type.getSize() > 8) {
        return SampleType::f32;
    }
    return static_cast<SampleType>(2 * std::countr_zero(type.getSize()) +
                                   (H5Tget_sign(type.getId()) == H5T_SGN_2 ? 1 : 0));
}

/// One image or a stack of them, with the metadata of APS 34-ID-E if it is there.
class Hdf5File : public ImageFile {
public:
    Hdf5File(fs::path path, h5::File file, const std::string& dataset)
        : path_{std::move(path)}, file_{std::move(file)}, images_{find_images(dataset)} {
        if (shape_.size() != 2 && shape_.size() != 3) {
            throw InputError{"{} in {} has {} dimensions, and images have 2 or 3. Choose another --dataset",
                             images_.getPath(), path_.string(), shape_.size()};
        }
        inspect_filters();
    }

    [[nodiscard]] std::size_t frames() const override { return shape_.size() == 3 ? shape_[0] : 1; }

    void read(std::size_t frame, DetectorImage& image) override {
        h5::prepare_thread();
        image.reset(shape_.back(), shape_[shape_.size() - 2]);
        h5::reading(path_, [&] {
            const HighFive::Selection selection =
                shape_.size() == 3 ? images_.select({frame, 0, 0}, {1, image.rows, image.columns})
                                   : images_.select({0, 0}, shape_);
            const SampleType type = sample_type(images_.getDataType());
            if (images_.getDataType() == HighFive::create_datatype<std::uint16_t>()) {
                read_converted(type, image.pixels(), [&](std::span<std::byte> samples) {  // thrice as fast
                    selection.read_raw(view_as<std::uint16_t>(samples).data());
                });
            } else {
                selection.read_raw(image.pixels().data());
            }
            apply_conventions(type, image);
            if (from_eiger_) {
                kernels::mask_outside(image.pixels(), 0, std::nextafter(image.saturation, 0.0F));
            }
            read_metadata(frame, image);
        });
    }

private:
    [[nodiscard]] h5::DataSet find_images(const std::string& dataset) const {
        const std::vector<std::string> usual{"/entry1/data/data", "/entry/data/data",
                                             "/entry/instrument/detector/data",
                                             "/entry_0000/measurement/data", "/data"};
        for (const std::string& name : dataset.empty() ? usual : std::vector{dataset}) {
            if (file_.exist(name) && file_.getObjectType(name) == HighFive::ObjectType::Dataset) {
                return file_.getDataSet(name);
            }
        }
        throw InputError{"{} has no images at {}. Say where they are with --dataset", path_.string(),
                         dataset.empty() ? "any of the usual places" : dataset};
    }

    void inspect_filters() {
        constexpr H5Z_filter_t bitshuffle = 32008;
        const auto properties = images_.getCreatePropertyList();
        for (int i = 0; i < H5Pget_nfilters(properties.getId()); ++i) {
            const H5Z_filter_t filter =
                H5Pget_filter2(properties.getId(), i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
            from_eiger_ = from_eiger_ || filter == bitshuffle;
            if (H5Zfilter_avail(filter) <= 0) {
                throw InputError{
                    "{} is compressed with HDF5 filter {}. Set HDF5_PLUGIN_PATH to a folder with its plug-in",
                    path_.string(), filter};
            }
        }
    }

    /// A value of the whole file, or of this frame.
    [[nodiscard]] std::optional<double> number(const std::string& name, std::size_t frame) const {
        if (!file_.exist("/entry1/" + name)) {
            return std::nullopt;
        }
        const h5::DataSet dataset = file_.getDataSet("/entry1/" + name);
        double value = std::numeric_limits<double>::quiet_NaN();
        if (dataset.getElementCount() == 1) {
            dataset.read_raw(&value);
        } else if (dataset.getDimensions() == h5::Shape{frames()}) {
            dataset.select(h5::Shape{frame}, h5::Shape{1}).read_raw(&value);
        }
        return std::isfinite(value) ? std::optional{value} : std::nullopt;
    }

    void read_metadata(std::size_t frame, Exposure& exposure) const {
        if (const char* name = "/entry1/detector/ID"; file_.exist(name)) {
            const auto padded = file_.getDataSet(name).read<std::string>();
            exposure.detector_id = trim(padded.substr(0, padded.find('\0')));
        }
        exposure.start = {number("detector/startx", frame).value_or(0),
                          number("detector/starty", frame).value_or(0)};
        exposure.binning = {number("detector/binx", frame).value_or(1),
                            number("detector/biny", frame).value_or(1)};
        exposure.depth_um = number("depth", frame).value_or(0);
        if (const auto x = number("sample/sampleX", frame)) {
            // The surface is at 45 degrees, so the stage moves along it in Y and Z together.
            const double sum =
                number("sample/sampleY", frame).value_or(0) + number("sample/sampleZ", frame).value_or(0);
            exposure.position = {*x, sum / std::numbers::sqrt2};
        }
    }

    fs::path path_;
    h5::File file_;
    h5::DataSet images_;
    h5::Shape shape_ = images_.getDimensions();
    bool from_eiger_ = false;
};

}  // namespace

std::unique_ptr<ImageFile> open_hdf5(const fs::path& path, const std::string& dataset) {
    return h5::reading(path, [&]() -> std::unique_ptr<ImageFile> {
        if (h5::File file = h5::open(path);
            !file.exist("entry/data/status") || !file.exist("entry/storage")) {
            return std::make_unique<Hdf5File>(path, std::move(file), dataset);
        }
        return std::make_unique<RunFile>(path);
    });
}

}  // namespace fccd::laue
