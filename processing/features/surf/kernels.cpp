#include "processing/features/surf/kernels.h"

#include "processing/core/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "processing/features/surf/kernels.cpp"
#include <hwy/foreach_target.h>  // compiles the rest of this file once for each target

#include <hwy/highway.h>

// The plain loops here call the logic that the GPU runs, and the compiler vectorises them for each target.
HWY_BEFORE_NAMESPACE();
namespace fccd::features::surf::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::ptrdiff_t;
using std::uint32_t;

constexpr hn::CappedTag<float, 16> df;
/// Loops run over multiples of this, and so need no scalar end. Rows have room for the excess.
constexpr int span_unit = 16;

constexpr int rounded_up(int count) {
    return (count + span_unit - 1) / span_unit * span_unit;
}

void integrate(const Grey<std::uint8_t>& image, ptrdiff_t pitch, uint32_t* sums) {
    std::fill_n(sums, pitch, 0);
    for (int y = 0; y < image.rows; ++y, sums += pitch) {
        const std::uint8_t* HWY_RESTRICT pixels = image.row(y);
        uint32_t* HWY_RESTRICT below = sums + pitch;
        uint32_t sum = below[0] = 0;
        for (int x = 0, end = image.columns; x < end; ++x) {
            sum += pixels[x];
            below[x + 1] = sums[x + 1] + sum;
        }
    }
}

/// An octave's filters step by 2^octave columns. With each row's columns dealt into that many piles, the
/// corners of neighbouring cells are neighbours in memory. This doubles the number of piles.
void deal(const uint32_t* from, uint32_t* to, ptrdiff_t pitch, int rows, int piles) {
    const ptrdiff_t half = pitch / piles / 2;
    for (ptrdiff_t row = 0; row <= rows; ++row) {
        for (int pile = 0; pile < piles; ++pile) {
            const uint32_t* HWY_RESTRICT both = from + row * pitch + 2 * half * pile;
            uint32_t* HWY_RESTRICT even = to + row * pitch + half * pile;
            uint32_t* HWY_RESTRICT odd = even + half * piles;
            for (ptrdiff_t x = 0; x < half; ++x) {
                even[x] = both[2 * x];
                odd[x] = both[2 * x + 1];
            }
        }
    }
}

HWY_NOINLINE void respond(const Filter& shared, const uint32_t* corners, float* HWY_RESTRICT responses) {
    const Filter filter = shared;
    for (ptrdiff_t x = 0, end = rounded_up(filter.columns); x < end; ++x) {
        responses[x] = response_at(filter, corners + x);
    }
    std::fill_n(responses + filter.columns, span_unit, 0);
}

/// Keeps the strongest points so far, and knows what a response must exceed to join them.
class Strongest {
public:
    Strongest(const Search& search, std::vector<Point>& points)
        : wanted_{search.points > 0 ? search.points : SIZE_MAX / 2}, bar_{search.threshold}, points_{points} {
        points_.clear();
    }

    [[nodiscard]] float bar() const { return bar_; }

    void add(const Point& point) {
        points_.push_back(point);
        if (points_.size() == 2 * wanted_) {
            sort();
            bar_ = std::nextafter(points_.back().response, 0.0F);
        }
    }

    void sort() {
        std::ranges::sort(points_, [](const Point& a, const Point& b) { return stronger(a, b); });
        points_.resize(std::min(points_.size(), wanted_));
    }

private:
    std::size_t wanted_;
    float bar_;
    std::vector<Point>& points_;
};

/// Goes down one octave, with only three rows of each layer at a time.
class Octave {
public:
    Octave(int octave, const Grey<std::uint8_t>& image, const Integral& dealt,
           AlignedVector<float>& responses)
        : filters_{make_filters(octave, image.columns, image.rows,
                                [&](int x, int y) {
                                    const int pile = x % (1 << octave);
                                    return static_cast<int>(y * dealt.pitch + pile * (dealt.pitch >> octave) +
                                                            (x >> octave));
                                })},
          columns_{image.columns >> octave},
          rows_{image.rows >> octave},
          dealt_{dealt},
          pitch_{rounded_up(columns_) + 2 * span_unit} {
        responses.assign(pitch_ * 3 * layers, 0);
        responses_ = responses.data();
    }

    void search(Strongest& strongest) const {
        for (int y = 0; y < rows_; ++y) {
            for (int layer = 0; layer < layers; ++layer) {
                if (const Filter& filter = filters_[layer]; filter.fits(y)) {
                    respond(filter, corners(filter, y), row(layer, y) + filter.first_cell);
                } else {
                    std::fill_n(row(layer, y), columns_, 0);
                }
            }
            for (int layer = 1; layer < layers - 1; ++layer) {
                if (const int margin = filters_[layer + 1].margin(); y > margin && y <= rows_ - margin) {
                    search_row(layer, y - 1, margin, strongest);
                }
            }
        }
    }

private:
    [[nodiscard]] float* row(int layer, int y) const { return responses_ + (3 * layer + y % 3) * pitch_; }
    [[nodiscard]] const uint32_t* corners(const Filter& filter, int y) const {
        return dealt_.sums + ((y - filter.first_cell) << filter.octave) * dealt_.pitch;
    }

    void search_row(int layer, int y, int margin, Strongest& strongest) const {
        const Filter& filter = filters_[layer];
        const float* const above = row(layer, y - 1);
        const float* const middle = row(layer, y);
        const float* const below = row(layer, y + 1);
        for (int first = margin; first < columns_ - margin; first += static_cast<int>(hn::Lanes(df))) {
            const auto rival =
                hn::Max(hn::Max(hn::Max(hn::LoadU(df, middle + first - 1), hn::LoadU(df, middle + first + 1)),
                                hn::Max(hn::LoadU(df, above + first), hn::LoadU(df, below + first))),
                        hn::Set(df, strongest.bar()));
            for (std::uint64_t hopeful = hn::BitsFromMask(df, hn::Gt(hn::LoadU(df, middle + first), rival));
                 hopeful != 0; hopeful &= hopeful - 1) {
                const int x = first + std::countr_zero(hopeful);
                const auto at = [&](int dx, int dy, int up) { return row(layer + up, y + dy)[x + dx]; };
                if (Point point{};
                    x < columns_ - margin && is_peak(at) &&
                    locate(filter, corners(filter, y) + x - filter.first_cell, x, y, at, point)) {
                    strongest.add(point);
                }
            }
        }
    }

    Filters filters_;
    int columns_;
    int rows_;
    Integral dealt_;
    ptrdiff_t pitch_;
    float* responses_ = nullptr;
};

/// Fills the patch as the GPU does cell by cell, but takes each sample once.
class Shrinker {
public:
    void shrink(Grey<std::uint8_t> image, Window window, std::span<float> patch) {
        count_ = rounded_up(window.side);
        for (auto* list : {&places_, &samples_, &sums_}) {
            list->resize(count_);
        }
        rights_.resize(count_);
        downs_.resize(count_);
        for (int band = 0, sampled = -1; band < patch_side; ++band) {
            std::ranges::fill(sums_, 0);
            for (int row = window.first(band); row < window.end(band); ++row) {
                if (std::exchange(sampled, row) != row) {
                    sample_row(image, window, row);
                }
                const int weight = window.overlap(row, band);
                std::ranges::transform(sums_, samples_, sums_.begin(),
                                       [weight](int sum, int sample) { return sum + weight * sample; });
            }
            for (int cell = 0; cell < patch_side; ++cell) {
                int sum = 0;
                for (int column = window.first(cell); column < window.end(cell); ++column) {
                    sum += window.overlap(column, cell) * sums_[column];
                }
                patch[band * patch_side + cell] = window.mean(sum);
            }
        }
    }

private:
    void sample_row(Grey<std::uint8_t> image, Window window, int row) {
        const int count = count_;
        int* HWY_RESTRICT places = places_.data();
        int* HWY_RESTRICT samples = samples_.data();
        float* HWY_RESTRICT rights = rights_.data();
        float* HWY_RESTRICT downs = downs_.data();
        for (int i = 0; i < count; ++i) {
            const Window::Spot spot = window.spot(image, i, row);
            places[i] = spot.index;
            rights[i] = spot.right;
            downs[i] = spot.down;
        }
        for (int i = 0; i < window.side; ++i) {
            samples[i] = static_cast<int>(four_pixels(image, places[i]));
        }
        for (int i = 0; i < count; ++i) {
            samples[i] = sample_of(static_cast<uint32_t>(samples[i]), rights[i], downs[i]);
        }
    }

    int count_ = 0;
    AlignedVector<int> places_;
    AlignedVector<int> samples_;
    AlignedVector<int> sums_;
    AlignedVector<float> rights_;
    AlignedVector<float> downs_;
};

std::vector<Feature> features_of(const Search& search, const Grey<std::uint8_t>& image, Scratch& scratch) {
    static_assert(span_unit % (1 << (most_octaves - 1)) == 0, "a row must deal into equal piles");
    const ptrdiff_t pitch = rounded_up(image.columns + 1);
    scratch.integral.resize(pitch * (image.rows + 1) + span_unit);
    integrate(image, pitch, scratch.integral.data());
    const Integral integral{scratch.integral.data(), pitch};

    Strongest strongest{search, scratch.points};
    Integral dealt = integral;
    for (int octave = 0; octave < search.octaves; ++octave) {
        if (octave > 0) {
            AlignedVector<uint32_t>& to = scratch.dealt.at(octave % 2);
            to.resize(scratch.integral.size());
            deal(dealt.sums, to.data(), pitch, image.rows, 1 << (octave - 1));
            dealt.sums = to.data();
        }
        Octave{octave, image, dealt, scratch.responses}.search(strongest);
    }
    strongest.sort();

    std::vector<Feature> features;
    Workspace work{};
    Shrinker shrinker;
    for (const Point& point : scratch.points) {
        Feature& feature = features.emplace_back(point);
        orient(SerialBlock{}, image, integral, feature.point, work);
        shrinker.shrink(image, work.window, work.patch);
        describe(SerialBlock{}, work, feature);
    }
    return features;
}

}  // namespace
}  // namespace fccd::features::surf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fccd::features::surf {

HWY_EXPORT(features_of);

std::vector<Feature> find_features(const Search& search, const Grey<std::uint8_t>& image, Scratch& scratch) {
    return HWY_DYNAMIC_DISPATCH(features_of)(search, image, scratch);
}

}  // namespace fccd::features::surf
#endif
