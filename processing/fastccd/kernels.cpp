#include "processing/fastccd/kernels.h"

#include <array>
#include <bit>

#include "processing/fastccd/pixel_word.h"

// The transpose keeps vectors in arrays, which targets with scalable or one-lane vectors cannot do.
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/fastccd/kernels.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fccd::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;
using std::uint16_t;
using std::uint32_t;

constexpr hn::CappedTag<uint16_t, 32> d16;
constexpr hn::Repartition<uint32_t, decltype(d16)> d32;
constexpr hn::Half<decltype(d16)> d16_half;
constexpr hn::Full128<uint16_t> d16x8;
constexpr size_t lanes = hn::MaxLanes(d16);
/// Words in a cache line. Every row is a whole number of them.
constexpr size_t line_words = 32;

template <typename D>
HWY_INLINE hn::Vec<D> shuffle_bytes(D d, hn::Vec<D> v, hn::Vec<D> pattern) {
    return hn::BitCast(d, hn::TableLookupBytes(v, pattern));
}

/// Puts the words of one row pair in image order.
///
/// Each conversion is 12 groups of 16 words: 8 for the top row, then 8 for the bottom one. Word k of every
/// group, over all conversions, makes one unbroken eighth of its row. So the descramble is the transpose of
/// a matrix whose rows are the groups, done here in blocks of 8 by 8 that fit in registers.
class RowPairDescrambler {
public:
    explicit RowPairDescrambler(const Geometry& geometry) : columns_{geometry.columns()} {
        const size_t width = geometry.channel_width();
        for (size_t place = 0; place < columns_ / 8; ++place) {
            const size_t conversion = width - 1 - place % width;
            group_at_[place] =
                static_cast<uint32_t>(conversion * Geometry::conversion_words + place / width * 16);
        }
    }

    HWY_INLINE void operator()(const uint16_t* words, uint16_t* top, uint16_t* bottom) const {
        const size_t eighth = columns_ / 8;
        for (size_t start = 0; start < eighth; start += 8) {
            const size_t place = HWY_MIN(start, eighth - 8);  // the last block may overlap the one before
            for (size_t lane = 0; lane < 16; lane += hn::Lanes(d)) {
                const auto block = transposed(words + lane, &group_at_[place]);
                const auto order = hn::LoadU(d, &byte_order[lane]);
                HWY_UNROLL(8)
                for (size_t k = 0; k < 8; ++k) {
                    const size_t column = Geometry::channel_of_slot(k) / 12 * eighth + place;
                    store(shuffle_bytes(d, block[k], order), lane, top + column,
                          bottom + (columns_ - 8 - column));
                }
            }
        }
    }

private:
    static constexpr hn::CappedTag<uint16_t, 16> d{};
    using Vector = hn::Vec<decltype(d)>;

    /// Swaps the bytes of each word, and reverses the bottom row's words as well.
    static constexpr std::array<uint16_t, 16> byte_order{0x0001, 0x0203, 0x0405, 0x0607, 0x0809, 0x0A0B,
                                                         0x0C0D, 0x0E0F, 0x0E0F, 0x0C0D, 0x0A0B, 0x0809,
                                                         0x0607, 0x0405, 0x0203, 0x0001};

    struct Block {
        Vector rows[8];  // NOLINT(modernize-avoid-c-arrays): std::array would drop the vector's attributes
        HWY_INLINE const Vector& operator[](size_t row) const { return rows[row]; }
    };

    /// Three rounds of interleaving transpose eight rows of eight.
    static HWY_INLINE Block transposed(const uint16_t* words, const uint32_t* groups) {
        Block block;
        HWY_UNROLL(8)
        for (size_t row = 0; row < 8; ++row) {
            block.rows[row] = hn::LoadU(d, words + groups[row]);
        }
        return interleaved(interleaved(interleaved(block)));
    }

    static HWY_INLINE Block interleaved(const Block& block) {
        Block result;
        HWY_UNROLL(4)
        for (size_t row = 0; row < 4; ++row) {
            result.rows[2 * row] = hn::InterleaveLower(d, block[row], block[row + 4]);
            result.rows[2 * row + 1] = hn::InterleaveUpper(d, block[row], block[row + 4]);
        }
        return result;
    }

    static HWY_INLINE void store(Vector pixels, [[maybe_unused]] size_t lane, uint16_t* top,
                                 uint16_t* bottom) {
#if HWY_MAX_BYTES >= 32
        hn::StoreU(hn::LowerHalf(d16x8, pixels), d16x8, top);
        hn::StoreU(hn::UpperHalf(d16x8, pixels), d16x8, bottom);
#else
        hn::StoreU(pixels, d16x8, lane == 0 ? top : bottom);
#endif
    }

    size_t columns_;
    /// For each place in an eighth of a row, where its group starts among the pair's words.
    std::array<uint32_t, Geometry::max_columns / 8> group_at_{};
};

/// One row's kept pixels, with room for whole vectors to be read before them and written after them.
struct PackedRow {
    HWY_ALIGN std::array<uint16_t, lanes + Geometry::max_columns + lanes> column_store{};
    HWY_ALIGN std::array<uint16_t, lanes + Geometry::max_columns + lanes> value_store{};

    uint16_t* columns() { return &column_store[lanes]; }
    uint16_t* values() { return &value_store[lanes]; }
};

HWY_INLINE auto less_level(hn::Vec<decltype(d16)> words, const uint16_t* level) {
    const auto flagged = hn::Ge(words, hn::Set(d16, pixel_word::bad_bit));
    return hn::Sub(words, hn::IfThenZeroElse(flagged, hn::LoadU(d16, level)));
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL  // these compress 16-bit lanes in one instruction

HWY_INLINE size_t pack_vector(hn::Mask<decltype(d16)> keep, hn::Vec<decltype(d16)> values, size_t column,
                              size_t count, PackedRow& packed) {
    hn::StoreU(hn::Compress(values, keep), d16, packed.values() + count);
    hn::StoreU(hn::Compress(hn::Iota(d16, column), keep), d16, packed.columns() + count);
    return count + hn::CountTrue(d16, keep);
}

#else

/// For each mask of eight lanes: the shuffle that moves the chosen ones to the front.
HWY_ALIGN constexpr auto packing_shuffles = [] {
    std::array<std::array<uint16_t, 8>, 256> table{};
    for (size_t mask = 0; mask < table.size(); ++mask) {
        size_t count = 0;
        for (size_t lane = 0; lane < 8; ++lane) {
            if (((mask >> lane) & 1U) != 0) {
                table[mask][count++] = static_cast<uint16_t>(0x0100 + 0x0202 * lane);
            }
        }
    }
    return table;
}();

HWY_INLINE size_t pack_vector(hn::Mask<decltype(d16)> keep, hn::Vec<decltype(d16)> values, size_t column,
                              size_t count, PackedRow& packed) {
    HWY_ALIGN std::array<uint16_t, lanes> spilled;
    hn::Store(values, d16, spilled.data());
    const std::uint64_t bits = hn::BitsFromMask(d16, keep);
    HWY_UNROLL(4)
    for (size_t lane = 0; lane < lanes; lane += 8) {
        const auto mask = static_cast<std::uint8_t>(bits >> lane);
        const auto shuffle = hn::Load(d16x8, packing_shuffles[mask].data());
        const auto chosen_lanes = hn::ShiftRight<9>(shuffle);
        hn::StoreU(shuffle_bytes(d16x8, hn::Load(d16x8, &spilled[lane]), shuffle), d16x8,
                   packed.values() + count);
        hn::StoreU(hn::Add(chosen_lanes, hn::Set(d16x8, column + lane)), d16x8, packed.columns() + count);
        count += hwy::PopCount(mask);
    }
    return count;
}

#endif

/// One descrambled row, with what it is held against.
struct Row {
    const uint16_t* words;
    const uint16_t* threshold;
    const uint16_t* level;
    size_t columns;
    /// A row's worth of the frame's words that will be needed soon.
    const uint16_t* ahead;

    [[nodiscard]] HWY_INLINE auto keep(size_t column) const {
        return hn::Ge(hn::Load(d16, words + column), hn::LoadU(d16, threshold + column));
    }
};

HWY_INLINE size_t pack_line(const Row& row, size_t line, size_t count, PackedRow& packed) {
    HWY_UNROLL(4)
    for (size_t offset = 0; offset < line_words; offset += lanes) {
        const size_t column = line + offset;
        const auto values = less_level(hn::Load(d16, row.words + column), row.level + column);
        count = pack_vector(row.keep(column), values, column, count, packed);
    }
    return count;
}

/// Costs the same however many pixels are kept.
HWY_INLINE size_t pack_busy_row(const Row& row, PackedRow& packed) {
    size_t count = 0;
    for (size_t line = 0; line < row.columns; line += line_words) {
        hwy::Prefetch(row.ahead + line);
        count = pack_line(row, line, count, packed);
    }
    return count;
}

/// First finds the cache lines that keep a pixel, without a branch, and then packs only those.
HWY_INLINE size_t pack_quiet_row(const Row& row, PackedRow& packed) {
    static_assert(Geometry::max_columns / line_words <= 64);
    std::uint64_t hits = 0;
    for (size_t line = 0; line < row.columns; line += line_words) {
        hwy::Prefetch(row.ahead + line);
        auto any = row.keep(line);
        HWY_UNROLL(3)
        for (size_t offset = lanes; offset < line_words; offset += lanes) {
            any = hn::Or(any, row.keep(line + offset));
        }
        hits |= std::uint64_t{!hn::AllFalse(d16, any)} << (line / line_words);
    }
    size_t count = 0;
    for (; hits != 0; hits &= hits - 1) {
        count = pack_line(row, line_words * std::countr_zero(hits), count, packed);
    }
    return count;
}

/// Thresholds one row, in the way that would have been quicker for its neighbour.
HWY_INLINE size_t pack_row(const Row& row, size_t neighbour_count, PackedRow& packed) {
    constexpr size_t quiet_share = 40;
    return neighbour_count * quiet_share < row.columns ? pack_quiet_row(row, packed)
                                                       : pack_busy_row(row, packed);
}

/// Copies elements `first` to `count` of a packed row to the outputs, in whole vectors.
HWY_INLINE void emit(PackedRow& packed, std::ptrdiff_t first, size_t count, size_t row_start, uint32_t* index,
                     uint16_t* value) {
    const auto start = hn::Set(d32, static_cast<uint32_t>(row_start));
    for (std::ptrdiff_t i = first; std::cmp_less(i, count); i += lanes) {
        hn::StoreU(hn::LoadU(d16, packed.values() + i), d16, value + i);
        for (const std::ptrdiff_t half : {i, i + static_cast<std::ptrdiff_t>(lanes / 2)}) {
            const auto columns = hn::PromoteTo(d32, hn::LoadU(d16_half, packed.columns() + half));
            hn::StoreU(hn::Add(columns, start), d32, index + half);
        }
    }
}

Kept sparsify_frame(const Geometry& geometry, const uint16_t* words, bool as_sent, const uint16_t* threshold,
                    const uint16_t* level, uint32_t* index, uint16_t* value, size_t capacity) {
    const size_t columns = geometry.columns();
    const size_t pixels = geometry.pixels();
    const RowPairDescrambler descramble_pair{geometry};
    HWY_ALIGN std::array<uint16_t, Geometry::max_columns> top_row;
    HWY_ALIGN std::array<uint16_t, Geometry::max_columns> bottom_row;
    PackedRow top_packed;
    PackedRow bottom_packed;

    // Rows arrive from both edges inwards, so the outputs fill from both ends.
    Kept kept{0, 0};
    size_t top_count = 0;
    size_t bottom_count = 0;
    for (size_t top = 0; top < pixels / 2; top += columns) {
        const size_t bottom = pixels - columns - top;
        const uint16_t* ahead = words + HWY_MIN(2 * top + 4 * columns, pixels - 2 * columns);
        if (as_sent) {
            descramble_pair(words + 2 * top, top_row.data(), bottom_row.data());
        } else {
            std::copy_n(words + top, columns, top_row.data());
            std::copy_n(words + bottom, columns, bottom_row.data());
        }
        top_count =
            pack_row({top_row.data(), threshold + top, level + top, columns, ahead}, top_count, top_packed);
        bottom_count =
            pack_row({bottom_row.data(), threshold + bottom, level + bottom, columns, ahead + columns},
                     bottom_count, bottom_packed);

        emit(top_packed, 0, top_count, top, index + kept.top, value + kept.top);
        kept.top += top_count;
        kept.bottom += bottom_count;
        const size_t place = capacity - kept.bottom;
        // The last vector must end with the row, or it would overwrite the start of the row below.
        const auto overhang = static_cast<std::ptrdiff_t>(hwy::RoundUpTo(bottom_count, lanes) - bottom_count);
        emit(bottom_packed, -overhang, bottom_count, bottom, index + place, value + place);
    }
    return kept;
}

void descramble_frame(const Geometry& geometry, const uint16_t* words, uint16_t* image) {
    const RowPairDescrambler descramble_pair{geometry};
    for (size_t top = 0; top < geometry.pixels() / 2; top += geometry.columns()) {
        descramble_pair(words + 2 * top, image + top, image + (geometry.pixels() - geometry.columns() - top));
    }
}

void subtract_levels(const uint16_t* image, const uint16_t* level, float* difference, size_t pixels) {
    const hn::RebindToSigned<decltype(d32)> di;
    const hn::RebindToFloat<decltype(d32)> df;
    for (size_t i = 0; i < pixels; i += lanes / 2) {
        const auto word = hn::PromoteTo(di, hn::LoadU(d16_half, image + i));
        const auto dark = hn::PromoteTo(di, hn::LoadU(d16_half, level + i));
        hn::StoreU(hn::ConvertTo(df, hn::Sub(word, dark)), df, difference + i);
    }
}

size_t first_flagged(const uint16_t* values, size_t count) {
    const auto flag = hn::Set(d16, pixel_word::bad_bit);
    size_t i = 0;
    while (i + lanes <= count && hn::AllFalse(d16, hn::Ge(hn::LoadU(d16, values + i), flag))) {
        i += lanes;
    }
    while (i < count && values[i] < pixel_word::bad_bit) {
        ++i;
    }
    return i;
}

HWY_INLINE void add_to(uint32_t* sum, hn::Vec<decltype(d32)> term) {
    hn::StoreU(hn::Add(hn::LoadU(d32, sum), term), d32, sum);
}

HWY_INLINE void raise_to(uint16_t* highest, hn::Vec<decltype(d16)> value) {
    hn::StoreU(hn::Max(hn::LoadU(d16, highest), value), d16, highest);
}

bool accumulate_frame(const uint16_t* words, size_t count, uint16_t tested_bits, uint16_t wanted_bits,
                      ShortSums& sums) {
    uint32_t* const sum = sums.sum.data();
    uint32_t* const squares = sums.squares.data();
    uint16_t* const highest = sums.highest.data();
    uint16_t* const deepest = sums.deepest.data();
    const auto full_scale = hn::Set(d16, pixel_word::adc_mask);
    auto all_bits = hn::Zero(d16);
    for (size_t i = 0; i < count; i += lanes) {
        hwy::Prefetch(words + HWY_MIN(i + 2048, count - 1));
        const auto word = hn::ReverseLaneBytes(hn::LoadU(d16, words + i));
        const auto wanted = hn::Eq(hn::And(word, hn::Set(d16, tested_bits)), hn::Set(d16, wanted_bits));
        const auto adc = hn::IfThenElseZero(wanted, hn::And(word, full_scale));
        const auto one = hn::IfThenElseZero(wanted, hn::Set(d16, 1));
        all_bits = hn::Or(all_bits, word);
        raise_to(highest + i, adc);
        raise_to(deepest + i, hn::IfThenElseZero(wanted, hn::Sub(full_scale, adc)));

        const auto low = hn::PromoteLowerTo(d32, adc);
        const auto high = hn::PromoteUpperTo(d32, adc);
        add_to(sum + i, hn::Or(low, hn::ShiftLeft<ShortSums::count_shift>(hn::PromoteLowerTo(d32, one))));
        add_to(sum + i + lanes / 2,
               hn::Or(high, hn::ShiftLeft<ShortSums::count_shift>(hn::PromoteUpperTo(d32, one))));
        add_to(squares + i, hn::Mul(low, low));
        add_to(squares + i + lanes / 2, hn::Mul(high, high));
    }
    return !hn::AllFalse(d16, hn::Ge(all_bits, hn::Set(d16, pixel_word::gain_x4)));
}

const char* target_name() {
    return hwy::TargetName(HWY_TARGET);
}

}  // namespace
}  // namespace fccd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::kernels {

HWY_EXPORT(sparsify_frame);
HWY_EXPORT(descramble_frame);
HWY_EXPORT(subtract_levels);
HWY_EXPORT(first_flagged);
HWY_EXPORT(accumulate_frame);
HWY_EXPORT(target_name);

std::string simd_target() {
    return HWY_DYNAMIC_DISPATCH(target_name)();
}

void descramble(const Geometry& geometry, std::span<const std::uint16_t> words,
                std::span<std::uint16_t> image) {
    HWY_DYNAMIC_DISPATCH(descramble_frame)(geometry, words.data(), image.data());
}

Kept sparsify(const Geometry& geometry, std::span<const std::uint16_t> words,
              std::span<const std::uint16_t> threshold, std::span<const std::uint16_t> level,
              std::span<std::uint32_t> index, std::span<std::uint16_t> value) {
    return HWY_DYNAMIC_DISPATCH(sparsify_frame)(geometry, words.data(), /*as_sent=*/true, threshold.data(),
                                                level.data(), index.data(), value.data(), index.size());
}

Kept sparsify_image(const Geometry& geometry, std::span<const std::uint16_t> image,
                    std::span<const std::uint16_t> threshold, std::span<const std::uint16_t> level,
                    std::span<std::uint32_t> index, std::span<std::uint16_t> value) {
    return HWY_DYNAMIC_DISPATCH(sparsify_frame)(geometry, image.data(), /*as_sent=*/false, threshold.data(),
                                                level.data(), index.data(), value.data(), index.size());
}

void subtract(std::span<const std::uint16_t> image, std::span<const std::uint16_t> level,
              std::span<float> difference) {
    HWY_DYNAMIC_DISPATCH(subtract_levels)(image.data(), level.data(), difference.data(), image.size());
}

std::size_t find_flagged(std::span<const std::uint16_t> values) {
    return HWY_DYNAMIC_DISPATCH(first_flagged)(values.data(), values.size());
}

bool accumulate(std::span<const std::uint16_t> words, std::size_t range, ShortSums& sums) {
    using namespace pixel_word;
    const std::uint16_t tested = bad_bit | (range == 0 ? gain_x4 : gain_mask);
    const std::uint16_t wanted = std::array<std::uint16_t, ranges>{0, gain_x4, gain_x8}.at(range);
    return HWY_DYNAMIC_DISPATCH(accumulate_frame)(words.data(), words.size(), tested, wanted, sums);
}

}  // namespace fccd::kernels
#endif
