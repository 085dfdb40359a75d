#pragma once

#include <array>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "processing/core/buffer.h"
#include "processing/core/settings.h"
#include "processing/io/samples.h"

namespace fccd::laue {

/// What a file says about how its image was taken.
struct Exposure {
    std::size_t columns = 0;
    std::size_t rows = 0;
    /// Pixels at or above this are saturated.
    float saturation = std::numeric_limits<float>::infinity();

    // Only files of APS 34-ID-E have these.
    std::string detector_id{};
    /// The first unbinned column and row, counted from 0.
    std::array<double, 2> start{0, 0};
    std::array<double, 2> binning{1, 1};
    double depth_um = 0;
    std::optional<std::array<double, 2>> position{};
};

/// Pixels in their stored order, NaN where invalid. Reading into it again reuses its memory.
class DetectorImage : public Exposure {
public:
    /// Forgets the last exposure, and leaves the pixels indeterminate. Throws InputError for an absurd size.
    void reset(std::size_t new_columns, std::size_t new_rows);

    [[nodiscard]] std::span<float> pixels() { return view_as<float>(buffer_.bytes()); }
    [[nodiscard]] std::span<const float> pixels() const { return view_as<const float>(buffer_.bytes()); }
    [[nodiscard]] std::span<const float> row(std::size_t index) const {
        return pixels().subspan(index * columns, columns);
    }
    /// About `count` pixels, as indices, spread evenly over rows and columns.
    [[nodiscard]] std::vector<std::size_t> spread(std::size_t count) const;

private:
    Buffer buffer_;
};

/// A file of one or more images. Whatever is wrong with it is an InputError that names it.
class ImageFile {
public:
    virtual ~ImageFile() = default;

    [[nodiscard]] virtual std::size_t frames() const = 0;
    virtual void read(std::size_t frame, DetectorImage& image) = 0;
    /// For a file that is still being written: takes in the new frames, and is true if more may follow.
    virtual bool follow() { return false; }
    /// Whether this process must not open the file a second time, as one that grows forbids.
    [[nodiscard]] virtual bool exclusive() const { return false; }
};

/// Opens images of every format, as the settings say.
class ImageReader {
public:
    explicit ImageReader(const Settings& settings);

    /// Goes by the content. Null for a text file, which may be a list of peaks.
    [[nodiscard]] std::unique_ptr<ImageFile> open(const std::filesystem::path& path) const;
    /// Also applies the user's mask, transposition and saturation level.
    void read(ImageFile& file, std::size_t frame, DetectorImage& image) const;

private:
    std::string dataset_;
    std::size_t region_;
    bool transpose_;
    float saturation_;
    Exposure mask_size_;
    std::vector<std::size_t> masked_;
};

// The formats.
[[nodiscard]] std::unique_ptr<ImageFile> open_spe(const std::filesystem::path& path, std::size_t region);
[[nodiscard]] std::unique_ptr<ImageFile> open_tiff(const std::filesystem::path& path);
/// With no `dataset`, the usual places are tried. Also opens a run file of the FastCCD.
[[nodiscard]] std::unique_ptr<ImageFile> open_hdf5(const std::filesystem::path& path,
                                                   const std::string& dataset);

/// Sets the saturation level, and masks the values with which detectors of this type mark invalid pixels.
void apply_conventions(SampleType type, DetectorImage& image);

/// Up to `count` bytes from `offset` on.
[[nodiscard]] std::string read_bytes(const std::filesystem::path& path, std::uint64_t offset,
                                     std::size_t count);

/// A little-endian field of a binary header.
template <typename T>
[[nodiscard]] T header_field(std::string_view header, std::size_t offset) {
    return from_bytes<T>(std::as_bytes(std::span{header}).subspan(offset));
}

}  // namespace fccd::laue
