#include <png.h>

#include "processing/core/error.h"
#include "processing/io/raster.h"

namespace fccd {
namespace {

[[noreturn]] void fail(png_structp /*png*/, const char* reason) {
    throw InputError{"it is a damaged PNG file ({})", reason};
}

void take_bytes(png_structp png, png_bytep to, std::size_t count) {
    auto& rest = *static_cast<std::span<const std::byte>*>(png_get_io_ptr(png));
    if (count > rest.size()) {
        fail(png, "it is cut short");
    }
    std::memcpy(to, rest.data(), count);
    rest = rest.subspan(count);
}

struct Decoder {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, [](auto...) {});
    png_infop info = png_create_info_struct(png);

    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }
};

}  // namespace

void decode_png(std::span<const std::byte> file, Raster& raster) {
    if (decode_plain_png(file, raster)) {
        return;
    }
    const Decoder decoder;
    png_struct* const png = decoder.png;
    png_info* const info = decoder.info;
    png_set_read_fn(png, &file, take_bytes);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    raster.reshape(png_get_image_width(png, info), png_get_image_height(png, info),
                   png_get_channels(png, info),
                   png_get_bit_depth(png, info) == 16 ? SampleType::u16 : SampleType::u8);
    const auto samples = view_as<png_byte>(raster.samples.bytes());
    const std::size_t row_bytes = samples.size() / raster.rows;
    for (std::size_t row = 0; row < passes * raster.rows; ++row) {
        png_read_row(png, &samples[row % raster.rows * row_bytes], nullptr);
    }
    png_read_end(png, nullptr);
}

}  // namespace fccd
