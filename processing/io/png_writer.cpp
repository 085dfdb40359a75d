#include "processing/io/png_writer.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "processing/core/error.h"

namespace fccd {

void write_png(const OutputFile& output, std::span<const float> image, std::size_t columns) {
    const Limits limits = robust_limits(image);
    std::vector<Colour> colours(image.size());
    std::ranges::transform(image, colours.begin(), [&](float value) {
        return std::isnan(value)
                   ? Colour{230, 40, 40}
                   : colour_at(ColourMap::grey, (value - limits.low) / (limits.high - limits.low));
    });
    write_png(output, colours, columns);
}

void write_png(const OutputFile& output, std::span<const Colour> colours, std::size_t columns) {
    const std::vector<std::byte> bytes = encode_png(colours, columns);
    std::ofstream file{output.working_path(), std::ios::binary};
    if (!file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush()) {
        throw Error{"cannot write {}: {}. Check that the disk has free space", output.path().string(),
                    errno_text()};
    }
}

std::vector<std::byte> encode_png(std::span<const Colour> colours, std::size_t columns) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    png.width = static_cast<png_uint_32>(columns);
    png.height = static_cast<png_uint_32>(colours.size() / columns);
    png.format = PNG_FORMAT_RGB;
    png.flags = PNG_IMAGE_FLAG_FAST;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::vector<std::byte> bytes(size);
    if (png_image_write_to_memory(&png, bytes.data(), &size, 0, colours.data(), 0, nullptr) == 0) {
        throw Error{"cannot make a PNG picture: {}", png.message};
    }
    bytes.resize(size);
    return bytes;
}

}  // namespace fccd
