#include <array>
#include <cstdio>

#include "processing/core/error.h"
#include "processing/io/raster.h"

#include <jerror.h>
#include <jpeglib.h>

namespace fccd {
namespace {

[[noreturn]] void fail(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> reason{};
    jpeg->err->format_message(jpeg, reason.data());
    throw InputError{"it is a damaged or unusual JPEG file ({})", reason.data()};
}

/// After most warnings, such as for a file that is cut short, libjpeg would make up the rest of the pixels.
void fail_on_damage(j_common_ptr jpeg, int level) {
    if (level < 0 && jpeg->err->msg_code != JWRN_EXTRANEOUS_DATA && jpeg->err->msg_code != JWRN_JFIF_MAJOR) {
        fail(jpeg);
    }
}

}  // namespace

void decode_jpeg(std::span<const std::byte> file, Raster& raster) {
    jpeg_error_mgr errors{};
    jpeg_decompress_struct jpeg{};
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = fail;
    errors.emit_message = fail_on_damage;
    const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner{&jpeg,
                                                                                    jpeg_destroy_decompress};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, view_as<const JOCTET>(file).data(), file.size());
    jpeg_read_header(&jpeg, TRUE);
    const bool grey = jpeg.num_components == 1;
    jpeg.out_color_space = grey ? JCS_GRAYSCALE : JCS_EXT_RGBA;
    raster.reshape(jpeg.image_width, jpeg.image_height, grey ? 1 : 4, SampleType::u8);
    jpeg_start_decompress(&jpeg);
    std::vector<JSAMPROW> rows(raster.rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        rows[row] = &view_as<JSAMPLE>(raster.samples.bytes())[row * raster.columns * raster.channels];
    }
    while (jpeg.output_scanline < rows.size()) {
        jpeg_read_scanlines(&jpeg, &rows[jpeg.output_scanline], rows.size() - jpeg.output_scanline);
    }
}

}  // namespace fccd
