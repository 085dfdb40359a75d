#include "processing/io/tiff_reader.h"

#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "processing/core/buffer.h"
#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/core/vectorised.h"

namespace fccd {
namespace {

constexpr std::size_t most_samples = std::size_t{1} << 44U;

int keep_complaint(TIFF* /*file*/, void* complaint, const char* /*module*/, const char* format,
                   va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *static_cast<std::string*>(complaint) = text.data();
    return 1;
}

template <typename T>
T field_or_default(TIFF* file, std::uint32_t tag) {
    T value{};
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

std::optional<SampleType> type_of(std::size_t bits, bool is_signed, bool is_real) {
    if (!std::has_single_bit(bits) || bits < (is_real ? 32U : 8U) || bits > 64) {
        return std::nullopt;
    }
    if (is_real) {
        return bits == 32 ? SampleType::f32 : SampleType::f64;
    }
    return static_cast<SampleType>(2 * std::countr_zero(bits / 8) + (is_signed ? 1 : 0));
}

template <typename T>
[[gnu::always_inline]] inline void swap_each(std::span<std::byte> samples) {
    for (std::size_t i = 0; i < samples.size() / sizeof(T); ++i) {
        const T sample = std::byteswap(from_bytes<T>(samples.subspan(i * sizeof(T))));
        std::memcpy(&samples[i * sizeof(T)], &sample, sizeof(T));
    }
}

FCCD_VECTORISED void swap_bytes(std::span<std::byte> samples, std::size_t size) {
    if (size == 2) {
        swap_each<std::uint16_t>(samples);
    } else if (size > 2) {
        size == 4 ? swap_each<std::uint32_t>(samples) : swap_each<std::uint64_t>(samples);
    }
}

}  // namespace

struct TiffReader::Field {
    TIFFDataType type;
    std::size_t element_bytes;
    std::vector<std::byte> bytes;
};

TiffReader::TiffReader(std::filesystem::path path) : path_{std::move(path)}, tiff_{nullptr, TIFFClose} {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options{TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree};
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_complaint, &complaint_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), [](auto...) { return 1; }, nullptr);
    // Not mapped, so that a file that shrinks is an error and no crash; and with long strips left whole.
    tiff_.reset(TIFFOpenExt(path_.c_str(), "rmc", options.get()));
    if (!tiff_) {
        fail();
    }
    go_to(0);
    if (ends_here() && has_plain_rows()) {
        const std::string description = text_tag(TIFFTAG_IMAGEDESCRIPTION).value_or("");
        for (const std::string_view line : split(description, "\r\n")) {
            if (description.starts_with("ImageJ=") && line.starts_with("images=")) {
                headless_pages_ = parse_number<std::size_t>(line.substr(line.find('=') + 1)).value_or(0);
            }
        }
        if (headless_pages_ > std::filesystem::file_size(path_) / page_.bytes()) {
            complaint_ = std::format("it has no room for its {} planes", headless_pages_);
            fail();
        }
    }
}

bool TiffReader::recognises(std::string_view start) {
    using namespace std::literals;
    return std::ranges::contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, start.substr(0, 4));
}

std::size_t TiffReader::pages() const {
    return headless_pages_ > 0 ? headless_pages_ : TIFFNumberOfDirectories(tiff_.get());
}

bool TiffReader::ends_here() const {
    return TIFFLastDirectory(tiff_.get()) != 0;
}

void TiffReader::go_to(std::size_t page, std::size_t level) {
    if (page < headless_pages_) {
        plane_offset_ = std::exchange(page, 0) * page_.bytes();
    }
    if (place_ == std::pair{page, level}) {
        return;
    }
    TIFF* const file = tiff_.get();
    const bool just_opened = page_.samples() == 0 && page == 0;
    place_.reset();
    if (!just_opened && TIFFSetDirectory(file, page) == 0) {
        throw InputError{"{} has no page {}, or is damaged there", path_.string(), page};
    }
    std::uint16_t count = 0;
    const std::uint64_t* offsets = nullptr;
    TIFFGetField(file, TIFFTAG_SUBIFD, &count, &offsets);
    smaller_.assign(offsets, offsets + count);
    if (level > 0 && (level > count || TIFFSetSubDirectory(file, smaller_[level - 1]) == 0)) {
        throw InputError{"page {} of {} has no level {}, or is damaged there", page, path_.string(), level};
    }
    describe_page();
    place_ = {page, level};
}

void TiffReader::describe_page() {
    TIFF* const file = tiff_.get();
    if (field_or_default<std::uint16_t>(file, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
        TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    const auto bits = field_or_default<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE);
    const auto format = field_or_default<std::uint16_t>(file, TIFFTAG_SAMPLEFORMAT);
    const auto type = type_of(bits, format == SAMPLEFORMAT_INT, format == SAMPLEFORMAT_IEEEFP);
    if (!type || format > SAMPLEFORMAT_VOID) {
        throw InputError{
            "{} has {}-bit samples of format {}. Save it with integers of 8, 16, 32 or 64 bits, or reals of "
            "32 "
            "or 64",
            path_.string(), bits, format};
    }
    page_ = {field_or_default<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
             field_or_default<std::uint32_t>(file, TIFFTAG_IMAGELENGTH),
             field_or_default<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL), *type};
    if (page_.samples() == 0 || page_.columns * page_.rows > most_samples / page_.channels) {
        throw InputError{"{} claims an image of {}x{} pixels, so it is damaged", path_.string(),
                         page_.columns, page_.rows};
    }
    std::uint16_t predictor = PREDICTOR_NONE;
    differenced_ =
        bits == 16 && page_.channels == 1 &&
        std::ranges::contains(std::array{COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_ZSTD},
                              field_or_default<std::uint16_t>(file, TIFFTAG_COMPRESSION)) &&
        TIFFGetField(file, TIFFTAG_PREDICTOR, &predictor) != 0 && predictor == PREDICTOR_HORIZONTAL &&
        TIFFSetField(file, TIFFTAG_PREDICTOR, PREDICTOR_NONE) != 0;
}

/// libtiff's own loop keeps the sum in memory, and takes half as long as Deflate itself.
void TiffReader::undo_differences(std::span<std::byte> samples, std::size_t columns) const {
    for (auto rest = view_as<std::uint16_t>(samples); differenced_ && rest.size() >= columns;
         rest = rest.subspan(columns)) {
        for (std::uint16_t sum = 0; std::uint16_t& value : rest.first(columns)) {
            value = sum += value;
        }
    }
}

void TiffReader::read(std::span<std::byte> samples) {
    if (samples.size() != page_.bytes()) {
        throw std::length_error{"the buffer does not fit the TIFF page"};
    }
    if (headless_pages_ > 1) {
        read_plain_rows({0, 0, page_.columns, page_.rows}, samples);
    } else if (TIFFIsTiled(tiff_.get()) != 0 || is_planar()) {
        read_blocks({0, 0, page_.columns, page_.rows}, samples);
    } else {
        read_strips(samples);
    }
}

void TiffReader::read(const Window& window, std::span<std::byte> samples) {
    if (samples.size() != window.columns * window.rows * page_.channels * sample_bytes(page_.type) ||
        window.left >= page_.columns) {
        throw std::length_error{"the window does not fit its buffer or the TIFF page"};
    }
    has_plain_rows() ? read_plain_rows(window, samples) : read_blocks(window, samples);
}

bool TiffReader::is_planar() const {
    return page_.channels > 1 &&
           field_or_default<std::uint16_t>(tiff_.get(), TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
}

bool TiffReader::has_plain_rows() const {
    return TIFFIsTiled(tiff_.get()) == 0 && !is_planar() &&
           field_or_default<std::uint16_t>(tiff_.get(), TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
}

TiffReader::Window TiffReader::block() const {
    TIFF* const file = tiff_.get();
    const bool tiled = TIFFIsTiled(file) != 0;
    const Window size{
        .columns = tiled ? field_or_default<std::uint32_t>(file, TIFFTAG_TILEWIDTH) : page_.columns,
        .rows = std::min<std::size_t>(
            page_.rows,
            field_or_default<std::uint32_t>(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP))};
    if (size.columns == 0 || size.rows == 0 || size.columns > page_.columns + 65536) {
        fail();
    }
    return size;
}

TiffReader::Window TiffReader::cheapest_window() const {
    constexpr std::size_t side = 512;
    if (has_plain_rows()) {
        return {.columns = std::min(side, page_.columns), .rows = std::min(side, page_.rows)};
    }
    Window size = block();
    if (TIFFIsTiled(tiff_.get()) == 0) {
        size.rows = std::min(size.rows * std::max<std::size_t>(side * side / (size.columns * size.rows), 1),
                             page_.rows);
    }
    return size;
}

/// Without libtiff, which would read each strip whole, and a strip may be all of the image.
void TiffReader::read_plain_rows(const Window& window, std::span<std::byte> samples) {
    TIFF* const file = tiff_.get();
    const std::size_t size = sample_bytes(page_.type);
    const std::size_t pixel_bytes = page_.channels * size;
    const bool swapped = TIFFIsByteSwapped(file) != 0;
    const std::size_t strip_rows = block().rows;
    const std::size_t bytes = std::min(window.columns, page_.columns - window.left) * pixel_bytes;
    const std::size_t bottom = std::min(window.top + window.rows, page_.rows);
    const std::size_t pitch = page_.columns * pixel_bytes;
    const std::size_t window_pitch = window.columns * pixel_bytes;
    // A call to the system costs as much as copying this many bytes that are not wanted.
    constexpr std::size_t widest_gap = 3072;
    const std::size_t most_rows = pitch - bytes <= widest_gap ? mebibyte / 4 / pitch + 1 : 1;
    for (std::size_t row = window.top, rows = 1; row < bottom; row += rows) {
        rows = std::min({strip_rows - row % strip_rows, bottom - row, most_rows});
        const auto lines =
            samples.subspan((row - window.top) * window_pitch, (rows - 1) * window_pitch + bytes);
        const bool in_place = rows == 1 || (bytes == pitch && window_pitch == pitch);
        block_.resize(std::max(block_.size(), in_place ? 0 : rows * pitch));
        const auto stored = in_place ? lines : std::span{block_}.first((rows - 1) * pitch + bytes);
        const std::uint64_t start = TIFFGetStrileOffset(file, static_cast<std::uint32_t>(row / strip_rows));
        const auto offset =
            static_cast<off_t>(start + plane_offset_ + row % strip_rows * pitch + window.left * pixel_bytes);
        if (start == 0 ||
            ::pread(TIFFFileno(file), stored.data(), stored.size(), offset) != std::ssize(stored)) {
            complaint_ = std::format("row {} is not there", row);
            fail();
        }
        for (std::size_t i = 0; i < rows; ++i) {
            const auto line = lines.subspan(i * window_pitch, bytes);
            if (!in_place) {
                std::ranges::copy(stored.subspan(i * pitch, bytes), line.begin());
            }
            if (swapped) {
                swap_bytes(line, size);
            }
        }
    }
}

void TiffReader::read(std::span<float> values) {
    read_converted(page_.type, values, [&](std::span<std::byte> samples) { read(samples); });
}

void TiffReader::read_strips(std::span<std::byte> samples) {
    for (std::uint32_t strip = 0; !samples.empty(); ++strip) {
        const tmsize_t bytes =
            TIFFGetStrileByteCount(tiff_.get(), strip) == 0
                ? 0
                : TIFFReadEncodedStrip(tiff_.get(), strip, samples.data(), std::ssize(samples));
        if (bytes <= 0) {
            fail();
        }
        undo_differences(samples.first(static_cast<std::size_t>(bytes)), page_.columns);
        samples = samples.subspan(static_cast<std::size_t>(bytes));
    }
}

/// Tiles or strips, which may hold one channel each.
void TiffReader::read_blocks(const Window& window, std::span<std::byte> samples) {
    TIFF* const file = tiff_.get();
    const auto read_block = TIFFIsTiled(file) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    const Window size = block();
    const std::size_t parts = is_planar() ? page_.channels : 1;
    const std::size_t pixel_bytes = page_.channels * sample_bytes(page_.type);
    const std::size_t part_bytes = pixel_bytes / parts;
    const std::size_t across = (page_.columns + size.columns - 1) / size.columns;
    const std::size_t down = (page_.rows + size.rows - 1) / size.rows;
    const std::size_t right = std::min(window.left + window.columns, page_.columns);
    const std::size_t bottom = std::min(window.top + window.rows, page_.rows);
    block_.resize(size.columns * size.rows * part_bytes);

    const auto take = [&](std::size_t part, std::size_t top, std::size_t left) {
        const auto wanted =
            static_cast<tmsize_t>(std::min(size.rows, page_.rows - top) * size.columns * part_bytes);
        const auto index =
            static_cast<std::uint32_t>((part * down + top / size.rows) * across + left / size.columns);
        if (read_block(file, index, block_.data(), wanted) != wanted) {
            fail();
        }
        undo_differences(std::span{block_}.first(static_cast<std::size_t>(wanted)), size.columns);
        const std::size_t first = std::max(left, window.left);
        const std::size_t end = std::min(left + size.columns, right);
        const std::size_t run = parts > 1 ? 1 : end - first;
        for (std::size_t row = std::max(top, window.top); row < std::min(top + size.rows, bottom); ++row) {
            for (std::size_t column = first; column < end; column += run) {
                const std::size_t pixel = (row - window.top) * window.columns + column - window.left;
                std::memcpy(&samples[pixel * pixel_bytes + part * part_bytes],
                            &block_[((row - top) * size.columns + column - left) * part_bytes],
                            run * part_bytes);
            }
        }
    };
    for (std::size_t part = 0; part < parts; ++part) {
        for (std::size_t top = window.top / size.rows * size.rows; top < bottom; top += size.rows) {
            for (std::size_t left = window.left / size.columns * size.columns; left < right;
                 left += size.columns) {
                take(part, top, left);
            }
        }
    }
}

/// libtiff hands a tag over in one of three ways: with a count, as a pointer, or as one value.
std::optional<TiffReader::Field> TiffReader::field(std::uint32_t tag) const {
    TIFF* const file = tiff_.get();
    const TIFFField* const info = TIFFFindField(file, tag, TIFF_ANY);
    if (info == nullptr) {
        return std::nullopt;
    }
    Field result{TIFFFieldDataType(info), static_cast<std::size_t>(TIFFFieldSetGetSize(info)), {}};
    const std::byte* data = nullptr;
    std::uint32_t count = 0;
    std::uint16_t short_count = 0;
    std::uint64_t value = 0;
    if (TIFFFieldPassCount(info) != 0) {
        if ((TIFFFieldSetGetCountSize(info) == 2 ? TIFFGetField(file, tag, &short_count, &data)
                                                 : TIFFGetField(file, tag, &count, &data)) != 0) {
            count += short_count;
        }
    } else if (result.type == TIFF_ASCII) {
        const char* text = nullptr;
        count = TIFFGetField(file, tag, &text) != 0 ? std::strlen(text) : 0;
        data = reinterpret_cast<const std::byte*>(text);
    } else if (TIFFFieldReadCount(info) == 1) {
        count = TIFFGetField(file, tag, &value) != 0 ? 1 : 0;
        data = bytes_of(value).data();
    }
    result.bytes.assign(data, data + count * result.element_bytes);
    return count > 0 ? std::optional{result} : std::nullopt;
}

std::optional<std::string> TiffReader::text_tag(std::uint32_t tag) const {
    const auto found = field(tag);
    if (!found || found->element_bytes != 1) {
        return std::nullopt;
    }
    const std::string text{reinterpret_cast<const char*>(found->bytes.data()), found->bytes.size()};
    return text.substr(0, text.find('\0'));
}

std::optional<double> TiffReader::number_tag(std::uint32_t tag) const {
    const auto found = field(tag);
    if (!found || found->type == TIFF_ASCII || found->bytes.empty()) {
        return std::nullopt;
    }
    const auto is = [&](auto... types) { return ((found->type == types) || ...); };
    if (is(TIFF_RATIONAL, TIFF_SRATIONAL, TIFF_FLOAT, TIFF_DOUBLE)) {
        return found->element_bytes == 4 ? from_bytes<float>(found->bytes) : from_bytes<double>(found->bytes);
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, found->bytes.data(), found->element_bytes);
    const double range = std::ldexp(1, static_cast<int>(8 * found->element_bytes));
    const auto value = static_cast<double>(bits);
    return is(TIFF_SBYTE, TIFF_SSHORT, TIFF_SLONG, TIFF_SLONG8) && value >= range / 2 ? value - range : value;
}

void TiffReader::fail() const {
    throw InputError{"{} is not a TIFF file, or is damaged or cut short ({})", path_.string(),
                     complaint_.empty() ? "its layout is impossible" : complaint_};
}

}  // namespace fccd
