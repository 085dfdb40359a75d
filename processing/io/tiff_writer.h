#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "processing/io/output_file.h"

struct tiff;

namespace fccd {

/// Writes a stack of grey images, one page each.
class TiffWriter {
public:
    /// `total_bytes` of pixels decides whether the file has to be a BigTIFF.
    TiffWriter(const OutputFile& output, std::uint32_t columns, std::uint32_t rows,
               std::uint64_t total_bytes);

    void add_page(std::span<const float> image);
    void add_page(std::span<const std::uint16_t> image);

private:
    void add_page(std::span<const std::byte> image, int bits, int sample_format);
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::uint32_t columns_;
    std::uint32_t rows_;
    std::unique_ptr<tiff, void (*)(tiff*)> tiff_;
};

}  // namespace fccd
