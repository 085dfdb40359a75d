#include "processing/io/raster.h"

#include <tiff.h>

#include "processing/core/error.h"
#include "processing/io/tiff_reader.h"

namespace fccd {

void Raster::reshape(std::size_t new_columns, std::size_t new_rows, std::size_t new_channels,
                     SampleType new_type) {
    if (new_columns * new_rows > most_pixels) {
        throw InputError{"it has {}x{} pixels, and the limit is {} in all", new_columns, new_rows,
                         most_pixels};
    }
    columns = new_columns;
    rows = new_rows;
    channels = new_channels;
    type = new_type;
    samples.clear();
    samples.resize(pixels() * channels * sample_bytes(type));
}

void read_page(TiffReader& reader, Raster& raster) {
    const TiffReader::Page& page = reader.page();
    if (page.channels > 1) {
        const double model = reader.number_tag(TIFFTAG_PHOTOMETRIC).value_or(PHOTOMETRIC_MINISBLACK);
        const bool colour =
            model == PHOTOMETRIC_RGB ||
            (model == PHOTOMETRIC_YCBCR && reader.number_tag(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG);
        if (colour ? page.channels < 3 || page.channels > 4 : page.channels > 2) {
            throw InputError{"its {} channels are neither grey nor RGB. Save it as one of those",
                             page.channels};
        }
    }
    raster.reshape(page.columns, page.rows, page.channels, page.type);
    reader.read(raster.samples.bytes());
}

}  // namespace fccd
