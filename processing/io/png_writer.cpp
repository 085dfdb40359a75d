#include "processing/io/png_writer.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <vector>

#include "processing/core/error.h"

namespace fccd {
namespace {

std::pair<float, float> display_range(std::span<const float> image) {
    std::vector<float> known;
    std::ranges::copy_if(image, std::back_inserter(known), [](float value) { return !std::isnan(value); });
    if (known.empty()) {
        return {0, 1};
    }
    std::ranges::sort(known);
    const std::size_t tail = known.size() / 200;
    const float low = known[tail];
    const float high = known[known.size() - 1 - tail];
    return {low, high > low ? high : std::max(known.back(), low + 1)};
}

}  // namespace

void write_png(const OutputFile& output, std::span<const float> image, std::size_t columns) {
    using Colour = std::array<png_byte, 3>;
    const auto [low, high] = display_range(image);
    std::vector<Colour> colours(image.size());
    std::ranges::transform(image, colours.begin(), [&](float value) {
        if (std::isnan(value)) {
            return Colour{230, 40, 40};
        }
        const auto grey = static_cast<png_byte>(255 * std::clamp((value - low) / (high - low), 0.0F, 1.0F));
        return Colour{grey, grey, grey};
    });

    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    png.width = static_cast<png_uint_32>(columns);
    png.height = static_cast<png_uint_32>(image.size() / columns);
    png.format = PNG_FORMAT_RGB;
    if (png_image_write_to_file(&png, output.working_path().c_str(), 0, colours.data(), 0, nullptr) == 0) {
        throw Error{"cannot write {}: {}. Check that the disk has free space", output.path().string(),
                    png.message};
    }
}

}  // namespace fccd
