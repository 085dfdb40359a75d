#pragma once

#include <memory>

#include "processing/features/record.h"
#include "processing/io/raster.h"

namespace fccd {
class RunReader;
}

namespace fccd::features {

/// The longest image file that is read whole, as all are but a TIFF file on the disk.
inline constexpr std::size_t most_file_bytes = 1024 * mebibyte;

[[nodiscard]] bool has_tiff_name(std::string_view name);
[[nodiscard]] bool has_image_name(std::string_view name);

/// Puts a frame's values into a raster.
void fill_raster(std::span<const float> values, std::size_t columns, Raster& raster);

/// Decodes entries. It keeps the last run or stack open. Not thread-safe.
class ImageLoader {
public:
    ImageLoader();
    ~ImageLoader();
    ImageLoader(const ImageLoader&) = delete;
    ImageLoader& operator=(const ImageLoader&) = delete;

    /// Throws InputError with the cause.
    void load(const Entry& entry, Raster& raster);

private:
    void decode(const std::string& contents, Raster& raster);
    void load_page(const Entry& entry, Raster& raster);
    void load_frame(const Entry& entry, Raster& raster);

    std::string stack_name_;
    std::unique_ptr<TiffReader> stack_;
    std::string run_name_;
    std::unique_ptr<RunReader> run_;
    std::vector<float> scratch_;
    /// A file in memory, through which a TIFF in an archive gets to its reader.
    int memory_file_ = -1;
};

}  // namespace fccd::features
