// A pixel is predicted from those to its left and above, so no two of a row can be done at once. Here a
// vector holds a byte of each of 16 rows, and each row lags one pixel behind the row above it.
#include "processing/io/png_filters.h"

#include <hwy/highway.h>

#include <algorithm>
#include <array>

namespace fccd {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::uint8_t;

constexpr std::size_t lanes = 16;
constexpr hn::FixedTag<uint8_t, lanes> tag;
using Vector = hn::Vec<decltype(tag)>;

enum Filter : uint8_t { none, sub, up, average, paeth };

/// Whichever of the three is nearest to left + above - corner.
Vector nearest(Vector left, Vector above, Vector corner) {
    const Vector to_left = hn::AbsDiff(above, corner);
    const Vector to_above = hn::AbsDiff(left, corner);
    const auto straddle = hn::Xor(hn::Eq(hn::Max(left, corner), left), hn::Eq(hn::Max(above, corner), above));
    const Vector to_corner =
        hn::IfThenElse(straddle, hn::AbsDiff(to_left, to_above), hn::SaturatedAdd(to_left, to_above));
    const Vector least = hn::Min(hn::Min(to_left, to_above), to_corner);
    return hn::IfThenElse(hn::Eq(to_left, least), left,
                          hn::IfThenElse(hn::Eq(to_above, least), above, corner));
}

Vector predict(Vector filters, Vector left, Vector above, Vector corner) {
    const auto if_used = [filters](Filter filter, Vector prediction) {
        return hn::IfThenElseZero(hn::Eq(filters, hn::Set(tag, filter)), prediction);
    };
    const Vector odd = hn::And(hn::Xor(left, above), hn::Set(tag, 1));
    const Vector simple = hn::Or3(if_used(sub, left), if_used(up, above),
                                  if_used(average, hn::Sub(hn::AverageRound(left, above), odd)));
    return hn::Or(simple, if_used(paeth, nearest(left, above, corner)));
}

void transpose_square(const uint8_t* from, std::size_t from_stride, uint8_t* to, std::size_t to_stride) {
    std::array<Vector, lanes> rows{};
    for (std::size_t i = 0; i < lanes; ++i) {
        rows[i] = hn::LoadU(tag, from + i * from_stride);
    }
    for (std::size_t shuffled = 1; shuffled < lanes; shuffled *= 2) {
        const std::array<Vector, lanes> before = rows;
        for (std::size_t i = 0; i < lanes / 2; ++i) {
            rows[2 * i] = hn::InterleaveLower(tag, before[i], before[i + lanes / 2]);
            rows[2 * i + 1] = hn::InterleaveUpper(tag, before[i], before[i + lanes / 2]);
        }
    }
    for (std::size_t i = 0; i < lanes; ++i) {
        hn::StoreU(rows[i], tag, to + i * to_stride);
    }
}

/// 16 rows, and the finished row above them. Zeros stand to the left of each.
class Band {
public:
    Band(std::size_t row_bytes, std::size_t pixel_bytes)
        : pixel_bytes_{pixel_bytes},
          width_{hwy::RoundUpTo(row_bytes + (lanes - 1) * pixel_bytes, lanes)},
          rows_(lanes * width_),
          above_(pixel_bytes + width_),
          columns_(lanes * (2 * pixel_bytes + width_)) {}

    [[nodiscard]] uint8_t* row(std::size_t number) { return &rows_[number * (width_ + pixel_bytes_)]; }
    [[nodiscard]] uint8_t* row_above() { return &above_[pixel_bytes_]; }

    void undo(Vector filters) {
        const std::size_t step = lanes * pixel_bytes_;
        uint8_t* const columns = &columns_[2 * step];
        for (std::size_t x = 0; x < width_; x += lanes) {
            transpose_square(&rows_[x], width_, columns + x * lanes, lanes);
        }
        const auto one_row_up = [](Vector column, uint8_t top) {
            return hn::CombineShiftRightBytes<lanes - 1>(tag, column, hn::Set(tag, top));
        };
        const std::span<const uint8_t> corners = above_;
        const std::span<const uint8_t> tops = corners.subspan(pixel_bytes_);
        for (std::size_t x = 0; x < tops.size(); ++x) {
            uint8_t* const column = columns + x * lanes;
            const Vector left = hn::LoadU(tag, column - step);
            const Vector corner = one_row_up(hn::LoadU(tag, column - 2 * step), corners[x]);
            const Vector prediction = predict(filters, left, one_row_up(left, tops[x]), corner);
            hn::StoreU(hn::Add(hn::LoadU(tag, column), prediction), tag, column);
        }
        for (std::size_t x = 0; x < width_; x += lanes) {
            transpose_square(columns + x * lanes, lanes, &rows_[x], width_);
        }
    }

private:
    std::size_t pixel_bytes_;
    std::size_t width_;
    std::vector<uint8_t> rows_, above_, columns_;
};

}  // namespace

bool undo_png_filters(std::span<const std::byte> filtered, Raster& raster) {
    const std::size_t size = raster.columns * raster.channels;
    const uint8_t* from = view_as<const uint8_t>(filtered).data();
    uint8_t* to = view_as<uint8_t>(raster.samples.bytes()).data();
    Band band{size, raster.channels};
    for (std::size_t first = 0; first < raster.rows; first += lanes) {
        const std::size_t rows = std::min(lanes, raster.rows - first);
        std::array<uint8_t, lanes> filters{};
        for (std::size_t row = 0; row < rows; ++row, from += size + 1) {
            filters[row] = from[0];
            std::copy_n(from + 1, size, band.row(row));
        }
        if (std::ranges::max(filters) > paeth) {
            return false;
        }
        band.undo(hn::LoadU(tag, filters.data()));
        for (std::size_t row = 0; row < rows; ++row) {
            to = std::copy_n(band.row(row), size, to);
        }
        std::copy_n(to - size, size, band.row_above());
    }
    return true;
}

}  // namespace fccd
