#include "processing/io/png_writer.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <vector>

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
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    png.width = static_cast<png_uint_32>(columns);
    png.height = static_cast<png_uint_32>(colours.size() / columns);
    png.format = PNG_FORMAT_RGB;
    if (png_image_write_to_file(&png, output.working_path().c_str(), 0, colours.data(), 0, nullptr) == 0) {
        throw Error{"cannot write {}: {}. Check that the disk has free space", output.path().string(),
                    png.message};
    }
}

}  // namespace fccd
