#include "processing/fastccd/geometry.h"

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {

Geometry::Geometry(std::size_t columns, std::size_t rows) : columns_{columns}, rows_{rows} {
    if (!is_valid(columns, rows)) {
        throw InputError{
            "the camera has no geometry {}x{}. It is COLUMNSxROWS, with 960 columns plus 96 for each "
            "overscan "
            "column (at most {}), and an even number of rows up to {}",
            columns, rows, max_columns, max_rows};
    }
}

Geometry Geometry::parse(std::string_view text) {
    const std::size_t cross = text.find_first_of("xX");
    if (cross != std::string_view::npos) {
        const auto columns = parse_number<std::size_t>(text.substr(0, cross));
        const auto rows = parse_number<std::size_t>(text.substr(cross + 1));
        if (columns && rows) {
            return {*columns, *rows};
        }
    }
    throw InputError{"--geometry must be COLUMNSxROWS, such as 960x92, not '{}'", text};
}

bool Geometry::is_valid(std::size_t columns, std::size_t rows) {
    return columns % channels_per_half == 0 && columns >= channels_per_half * min_channel_width &&
           columns <= max_columns && rows % 2 == 0 && rows > 0 && rows <= max_rows;
}

std::string Geometry::text() const {
    return std::format("{}x{}", columns_, rows_);
}

std::size_t Geometry::pixel_of_word(std::size_t word) const {
    const std::size_t width = channel_width();
    const std::size_t slot = word % conversion_words;
    const std::size_t conversion = word / conversion_words;
    const std::size_t pixel =
        conversion / width * columns_ + channel_of_slot(slot) * width + (width - 1 - conversion % width);
    return slot / 8 % 2 == 0 ? pixel : pixels() - 1 - pixel;
}

}  // namespace fccd
