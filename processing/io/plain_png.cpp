// libpng with zlib takes eight times as long over a small image as LBP does. This reads the usual kind of
// file with libdeflate, and leaves all others, and the naming of any damage, to libpng.
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "processing/io/raster.h"

namespace fccd {
namespace {

using Bytes = std::span<const std::byte>;
using std::uint8_t;

constexpr uint8_t paeth_filter = 4;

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

/// GCC would make this a branch, which no predictor can foresee here.
int if_at_most(int a, int b, int then, int otherwise) {
    asm("cmp %2, %1; cmovle %3, %0" : "+r"(otherwise) : "r"(a), "r"(b), "r"(then) : "cc");
    return otherwise;
}

/// Whichever of the three is nearest to left + above - corner.
int paeth(int left, int above, int corner) {
    const int low = std::min(left, above);
    const int high = std::max(left, above);
    const int turn = 3 * corner - above - left;
    const int inner = if_at_most(high, turn, low, corner);
    return if_at_most(turn, low, high, inner);
}

/// Each pixel waits for the one on its left, but the channels, and several rows, can go side by side. The
/// filtered rows are one byte further apart than the finished ones.
template <std::size_t channels, std::size_t rows, typename Predict>
void add_predictions(const uint8_t* from, const uint8_t* above, uint8_t* to, std::size_t size,
                     Predict predict) {
    std::array<std::array<int, rows + 1>, channels> left{};
    for (std::size_t x = 0; x < size; x += channels) {
        for (std::size_t channel = 0; channel < channels; ++channel) {
            int upper = above[x + channel];
            for (std::size_t row = 0; row < rows; ++row) {
                const int corner = std::exchange(left[channel][row], upper);
                upper = to[row * size + x + channel] = static_cast<uint8_t>(
                    from[row * (size + 1) + x + channel] + predict(left[channel][row + 1], upper, corner));
            }
            left[channel][rows] = upper;
        }
    }
}

template <std::size_t channels>
bool unfilter(const uint8_t* filtered, Raster& raster) {
    const std::size_t size = raster.columns * channels;
    const std::vector<uint8_t> zeros(size);
    const auto by_paeth = [](int left, int above, int corner) { return paeth(left, above, corner); };
    for (std::size_t row = 0; row < raster.rows; ++row) {
        const uint8_t* const from = filtered + row * (size + 1) + 1;
        uint8_t* const to = view_as<uint8_t>(raster.samples.bytes()).data() + row * size;
        const uint8_t* const above = row > 0 ? to - size : zeros.data();
        switch (from[-1]) {
            case 0:
                std::copy_n(from, size, to);
                break;
            case 1:
                add_predictions<channels, 1>(from, above, to, size, [](int left, int, int) { return left; });
                break;
            case 2:
                std::transform(from, from + size, above, to, std::plus<uint8_t>{});
                break;
            case 3:
                add_predictions<channels, 1>(from, above, to, size,
                                             [](int left, int upper, int) { return (left + upper) / 2; });
                break;
            case paeth_filter:
                if (channels == 1 && row + 1 < raster.rows && from[size] == paeth_filter) {
                    add_predictions<channels, 2>(from, above, to, size, by_paeth);
                    ++row;
                } else {
                    add_predictions<channels, 1>(from, above, to, size, by_paeth);
                }
                break;
            default:
                return false;
        }
    }
    return true;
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
        number_at(header, 4) == 0) {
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
    constexpr std::array unfilters{unfilter<1>, unfilter<2>, unfilter<3>, unfilter<4>};
    return libdeflate_zlib_decompress(inflater.get(), packed.bytes().data(), packed.size(),
                                      filtered.bytes().data(), filtered.size(),
                                      nullptr) == LIBDEFLATE_SUCCESS &&
           unfilters.at(form)(view_as<const uint8_t>(filtered.bytes()).data(), raster);
}

}  // namespace fccd
