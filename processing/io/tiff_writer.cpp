#include "processing/io/tiff_writer.h"

#include <tiffio.h>

#include "processing/core/error.h"

namespace fccd {

TiffWriter::TiffWriter(const OutputFile& output, std::uint32_t columns, std::uint32_t rows,
                       std::uint64_t total_bytes)
    : path_{output.path()}, columns_{columns}, rows_{rows}, tiff_{nullptr, TIFFClose} {
    constexpr std::uint64_t classic_limit_bytes = 3'900'000'000;  // 4 GiB less room for the page headers
    TIFFSetErrorHandler(nullptr);
    tiff_.reset(TIFFOpen(output.working_path().c_str(), total_bytes > classic_limit_bytes ? "w8" : "w"));
    if (!tiff_) {
        fail();
    }
}

void TiffWriter::add_page(std::span<const float> image) {
    add_page(std::as_bytes(image), 32, SAMPLEFORMAT_IEEEFP);
}

void TiffWriter::add_page(std::span<const std::uint16_t> image) {
    add_page(std::as_bytes(image), 16, SAMPLEFORMAT_UINT);
}

void TiffWriter::add_page(std::span<const std::byte> image, int bits, int sample_format) {
    TIFF* const file = tiff_.get();
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, columns_);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, rows_);
    TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, rows_);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, sample_format);
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (TIFFWriteRawStrip(file, 0, const_cast<std::byte*>(image.data()), std::ssize(image)) < 0 ||
        TIFFWriteDirectory(file) == 0) {
        fail();
    }
}

void TiffWriter::fail() const {
    throw Error{"cannot write {}: {}. Check that the disk has free space", path_.string(), errno_text()};
}

}  // namespace fccd
