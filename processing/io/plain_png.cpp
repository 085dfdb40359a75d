// libpng with zlib takes eight times as long over a small image as LBP does. This reads the usual kind of
// file with libdeflate, and leaves all others, and the naming of any damage, to libpng.
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>

#include "processing/io/png_filters.h"
#include "processing/io/raster.h"

namespace fccd {
namespace {

using Bytes = std::span<const std::byte>;

/// Undoing the filters takes room for 32 rows, however few there are.
constexpr std::uint32_t most_columns = 65536;

std::uint32_t number_at(Bytes bytes, std::size_t offset) {
    return std::byteswap(from_bytes<std::uint32_t>(bytes.subspan(offset)));
}

/// False unless all chunks up to the last are whole.
bool gather(Bytes file, Bytes& header, Buffer& packed) {
    constexpr std::size_t signature = 8;
    constexpr std::size_t frame = 12;
    for (Bytes rest = file.subspan(std::min(signature, file.size())); rest.size() >= frame;) {
        const std::size_t size = number_at(rest, 0);
        if (size > rest.size() - frame ||
            libdeflate_crc32(0, &rest[4], size + 4) != number_at(rest, size + 8)) {
            return false;
        }
        const std::string_view type{view_as<const char>(rest.subspan(4, 4))};
        if (type == "IHDR") {
            header = rest.subspan(8, size);
        } else if (type == "IDAT") {
            packed.append(rest.subspan(8, size));
        } else if (type == "IEND") {
            return true;
        }
        rest = rest.subspan(size + frame);
    }
    return false;
}

}  // namespace

bool decode_plain_png(Bytes file, Raster& raster) {
    // After the size: bits, colour type, compression, filtering and interlacing.
    using namespace std::literals;
    constexpr std::array forms{"\x08\0\0\0\0"sv, "\x08\x04\0\0\0"sv, "\x08\x02\0\0\0"sv, "\x08\x06\0\0\0"sv};
    thread_local Buffer packed;
    thread_local Buffer filtered;
    thread_local const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
        inflater{libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
    packed.clear();
    Bytes header;
    if (!gather(file, header, packed) || header.size() != 13 || number_at(header, 0) == 0 ||
        number_at(header, 0) > most_columns || number_at(header, 4) == 0) {
        return false;
    }
    const auto form = static_cast<std::size_t>(
        std::ranges::find(forms, std::string_view{view_as<const char>(header.subspan(8))}) - forms.begin());
    if (form == forms.size()) {
        return false;
    }
    raster.reshape(number_at(header, 0), number_at(header, 4), form + 1, SampleType::u8);
    filtered.clear();
    filtered.resize(raster.samples.size() + raster.rows);
    return libdeflate_zlib_decompress(inflater.get(), packed.bytes().data(), packed.size(),
                                      filtered.bytes().data(), filtered.size(),
                                      nullptr) == LIBDEFLATE_SUCCESS &&
           undo_png_filters(filtered.bytes(), raster);
}

}  // namespace fccd
