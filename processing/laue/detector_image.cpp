#include "processing/laue/detector_image.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <numbers>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/tiff_reader.h"
#include "processing/laue/kernels.h"

namespace fccd::laue {
namespace {

constexpr float invalid = std::numeric_limits<float>::quiet_NaN();
constexpr float unlimited = std::numeric_limits<float>::max();

/// TIFF as it is, and as Pilatus and MarCCD detectors write it.
class TiffFile : public ImageFile {
public:
    explicit TiffFile(const std::filesystem::path& path) : path_{path}, reader_{path} {}

    [[nodiscard]] std::size_t frames() const override { return reader_.pages(); }

    void read(std::size_t frame, DetectorImage& image) override {
        reader_.go_to(frame);
        const TiffReader::Page& page = reader_.page();
        if (page.channels != 1) {
            throw InputError{"{} is a colour picture. Give the detector's own image", path_.string()};
        }
        image.reset(page.columns, page.rows);
        reader_.read(image.pixels());
        apply_conventions(page.type, image);
        read_pilatus_header(image);
        read_mar_header(image);
    }

private:
    void read_pilatus_header(DetectorImage& image) const {
        constexpr std::uint32_t description_tag = 270;
        const std::string description = reader_.text_tag(description_tag).value_or("");
        const auto words = split(description, " :=\r\n");
        if (const auto key = std::ranges::find(words, "Count_cutoff"); words.end() - key > 1) {
            image.saturation = parse_number<float>(key[1]).value_or(image.saturation);
        }
    }

    void read_mar_header(DetectorImage& image) const {
        constexpr std::uint32_t header_tag = 34710;
        constexpr std::size_t byte_order = 28;
        constexpr std::size_t saturation = 104;
        const auto offset = reader_.number_tag(header_tag);
        if (!offset || *offset < 0) {
            return;
        }
        kernels::mask_outside(image.pixels(), 1, unlimited);  // the corners, outside the round face
        const std::string header = read_bytes(path_, static_cast<std::uint64_t>(*offset), saturation + 4);
        if (header.size() == saturation + 4) {
            const auto stored = header_field<std::uint32_t>(header, saturation);
            const auto level =
                header_field<std::uint32_t>(header, byte_order) == 1234 ? stored : std::byteswap(stored);
            image.saturation =
                level > 0 ? std::min(image.saturation, static_cast<float>(level)) : image.saturation;
        }
    }

    std::filesystem::path path_;
    TiffReader reader_;
};

/// Whether typical pixels are so far above zero that noise cannot bring one there.
bool has_pedestal(const DetectorImage& image) {
    constexpr float clear_of_zero = 20;
    const std::vector<std::size_t> sample = image.spread(256);
    const auto above = [&](std::size_t pixel) { return image.pixels()[pixel] >= clear_of_zero; };
    return 2 * std::ranges::count_if(sample, above) > std::ssize(sample);
}

void transpose(DetectorImage& image) {
    constexpr std::size_t tile = 16;
    const std::vector<float> stored{image.pixels().begin(), image.pixels().end()};
    const std::span<float> pixels = image.pixels();
    std::swap(image.columns, image.rows);
    for (std::size_t top = 0; top < image.rows; top += tile) {
        for (std::size_t column = 0; column < image.columns; ++column) {
            for (std::size_t row = top; row < std::min(top + tile, image.rows); ++row) {
                pixels[row * image.columns + column] = stored[column * image.rows + row];
            }
        }
    }
}

}  // namespace

void DetectorImage::reset(std::size_t new_columns, std::size_t new_rows) {
    constexpr std::size_t longest_side = 16384;
    if (std::min(new_columns, new_rows) == 0 || std::max(new_columns, new_rows) > longest_side) {
        throw InputError{"the image has {}x{} pixels, and a side must have 1 to {}", new_columns, new_rows,
                         longest_side};
    }
    static_cast<Exposure&>(*this) = {new_columns, new_rows};
    buffer_.clear();
    buffer_.resize(columns * rows * sizeof(float));
}

std::vector<std::size_t> DetectorImage::spread(std::size_t count) const {
    std::vector<std::size_t> indices(std::min(count, columns * rows));
    // Steps of the golden ratio fall in with no pattern of gaps or channels.
    double across = 0;
    for (std::size_t i = 0; i < indices.size(); ++i) {
        across += across < 2 - std::numbers::phi ? std::numbers::phi - 1 : std::numbers::phi - 2;
        const auto column = static_cast<std::size_t>(across * static_cast<double>(columns));
        indices[i] = i * rows / indices.size() * columns + std::min(column, columns - 1);
    }
    return indices;
}

void apply_conventions(SampleType type, DetectorImage& image) {
    image.saturation = static_cast<float>(largest_sample(type));
    if (type == SampleType::i32) {  // Pilatus: gaps and bad pixels are negative
        kernels::mask_outside(image.pixels(), 0, unlimited);
    } else if (type == SampleType::u32) {  // Eiger: they have the largest value
        kernels::mask_outside(image.pixels(), 0, std::nextafter(image.saturation, 0.0F));
    } else if (type == SampleType::u16 && has_pedestal(image)) {  // a CCD: they are zero
        kernels::mask_outside(image.pixels(), 1, unlimited);
    } else if (type == SampleType::f32 || type == SampleType::f64) {
        kernels::mask_outside(image.pixels(), -unlimited, unlimited);
    }
}

std::string read_bytes(const std::filesystem::path& path, std::uint64_t offset, std::size_t count) {
    std::ifstream file{path, std::ios::binary};
    if (!file) {
        throw InputError{"cannot read {}: {}", path.string(), errno_text()};
    }
    std::string bytes(count, '\0');
    file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
    bytes.resize(static_cast<std::size_t>(file.gcount()));
    return bytes;
}

std::unique_ptr<ImageFile> open_tiff(const std::filesystem::path& path) {
    return std::make_unique<TiffFile>(path);
}

ImageReader::ImageReader(const Settings& settings)
    : dataset_{settings.text("dataset")},
      region_{settings.count("region")},
      transpose_{settings.flag("transpose")},
      saturation_{static_cast<float>(settings.real("saturation"))} {
    if (const std::string& path = settings.text("mask"); !path.empty()) {
        TiffReader mask{path};
        mask_size_ = {mask.page().columns * mask.page().channels, mask.page().rows};
        std::vector<float> values(mask.page().samples());
        mask.read(values);
        for (std::size_t pixel = 0; pixel < values.size(); ++pixel) {
            if (values[pixel] != 0) {
                masked_.push_back(pixel);
            }
        }
    }
}

std::unique_ptr<ImageFile> ImageReader::open(const std::filesystem::path& path) const {
    constexpr std::size_t spe_header_bytes = 4100;
    const std::string start = read_bytes(path, 0, spe_header_bytes);
    if (TiffReader::recognises(start)) {
        return open_tiff(path);
    }
    if (start.starts_with("\x89HDF")) {
        return open_hdf5(path, dataset_);
    }
    if (start.size() == spe_header_bytes && start.contains('\0') &&
        (header_field<std::uint32_t>(start, 2996) == 0x01234567 ||
         header_field<std::uint16_t>(start, 4098) == 0x5555)) {
        return open_spe(path, region_);
    }
    if (start.empty() || start.contains('\0')) {
        throw InputError{
            "{} is {}", path.string(),
            start.empty() ? "empty" : "not a whole TIFF, SPE or HDF5 file, nor plain text in UTF-8"};
    }
    return nullptr;
}

void ImageReader::read(ImageFile& file, std::size_t frame, DetectorImage& image) const {
    file.read(frame, image);
    if (mask_size_.columns != 0 && (mask_size_.columns != image.columns || mask_size_.rows != image.rows)) {
        throw InputError{"the mask has {}x{} pixels, but the image has {}x{}", mask_size_.columns,
                         mask_size_.rows, image.columns, image.rows};
    }
    for (const std::size_t pixel : masked_) {
        image.pixels()[pixel] = invalid;
    }
    if (transpose_) {
        transpose(image);
    }
    if (saturation_ > 0) {
        image.saturation = saturation_;
    }
}

}  // namespace fccd::laue
