#pragma once

#include <string>

#include "processing/core/buffer.h"
#include "processing/core/colour_map.h"
#include "processing/io/samples.h"

namespace fccd {

class TiffReader;

/// A decoded image: rows as stored, channels interleaved. Reusing one spares its allocation.
struct Raster {
    static constexpr std::size_t most_pixels = std::size_t{1} << 28U;

    std::size_t columns = 0;
    std::size_t rows = 0;
    /// Grey or red, green and blue, either perhaps followed by alpha.
    std::size_t channels = 1;
    SampleType type = SampleType::u8;
    Buffer samples{};

    /// Throws InputError past `most_pixels`.
    void reshape(std::size_t new_columns, std::size_t new_rows, std::size_t new_channels,
                 SampleType new_type);
    [[nodiscard]] std::size_t pixels() const { return columns * rows; }
};

// These throw InputError with the cause. No gamma, profile or orientation is applied.

/// The reader's present page. A palette is ignored, as ImageJ attaches one to grey data.
void read_page(TiffReader& reader, Raster& raster);
void decode_png(std::span<const std::byte> file, Raster& raster);
/// The quick part of `decode_png`. False unless the file is sound, of 8 bits, and has no palette or
/// interlacing.
[[nodiscard]] bool decode_plain_png(std::span<const std::byte> file, Raster& raster);
void decode_jpeg(std::span<const std::byte> file, Raster& raster);

}  // namespace fccd
