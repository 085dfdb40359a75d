#include "processing/xpcs/two_time.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/xpcs/gram_kernel.h"

namespace fccd::xpcs {
namespace {

using gram::panel_times;

constexpr std::uint32_t no_slot = UINT32_MAX;
constexpr std::size_t square_values = panel_times * panel_times;

std::size_t rows_that_fit(const Qmap& qmap, const TwoTime::Options& options) {
    const std::vector<std::size_t> sizes = qmap.dynamics.sizes();
    const auto bytes_for = [&](std::size_t rows) {
        std::size_t values = 0;
        for (const std::size_t label : options.labels) {
            values += rows * sizes[label - 1] + rows * rows * 3 / 2;  // half a map of sums, and a whole one
        }
        return values * sizeof(float);
    };
    if (bytes_for(panel_times) > options.most_bytes) {
        throw InputError{"two-time maps of these bins need at least {} MiB. Allow that, or choose fewer bins",
                         bytes_for(panel_times) / mebibyte + 1};
    }
    std::size_t rows = std::max(options.most_rows / 2 * 2, panel_times);
    while (bytes_for((rows + panel_times - 1) / panel_times * panel_times) > options.most_bytes) {
        rows -= 2;
    }
    return rows;
}

}  // namespace

std::vector<double> diagonal_means(const Image& map, std::size_t first, std::size_t size) {
    std::vector<double> sums(size);
    std::vector<double> counts(size);
    for (std::size_t row = 0; row < size; ++row) {
        const float* const diagonal = &map.values[(first + row) * (map.columns + 1)];
        for (std::size_t lag = 0; row + lag < size; ++lag) {
            const bool known = !std::isnan(diagonal[lag]);
            sums[lag] += known ? diagonal[lag] : 0;
            counts[lag] += known ? 1 : 0;
        }
    }
    std::ranges::transform(sums, counts, sums.begin(), std::divides{});
    return sums;
}

std::vector<std::size_t> parse_labels(std::string_view text, std::size_t bins) {
    std::vector<std::size_t> labels;
    for (const std::string_view piece : split(text, ",; ")) {
        const std::size_t dash = piece.find('-');
        const bool all = lower_case(piece) == "all";
        const std::size_t first = all ? 1 : parse_number<std::size_t>(piece.substr(0, dash)).value_or(0);
        const std::size_t last = all ? bins : parse_number<std::size_t>(piece.substr(dash + 1)).value_or(0);
        if (first == 0 || last < first || last > bins) {
            throw InputError{"'{}' names no dynamic bins for a two-time map. Those of this qmap are 1-{}",
                             piece, bins};
        }
        for (std::size_t label = first; label <= last; ++label) {
            if (!std::ranges::contains(labels, label)) {
                labels.push_back(label);
            }
        }
    }
    return labels;
}

TwoTime::TwoTime(const Qmap& qmap, std::span<const float> flat, const Options& options)
    : flat_{flat}, most_rows_{rows_that_fit(qmap, options)} {
    const std::vector<std::size_t> sizes = qmap.statics.sizes();
    std::vector<std::uint32_t> next_slot(sizes.size() + 1, no_slot);
    for (const std::size_t label : options.labels) {
        const bool ours = bins_.size() % options.share.parts == options.share.part;
        Bin& bin = bins_.emplace_back(label);
        for (std::size_t static_bin = 0; ours && static_bin < sizes.size(); ++static_bin) {
            if (qmap.dynamic_of_static[static_bin] == label) {
                bin.segments.push_back({static_bin, slots_, sizes[static_bin]});
                next_slot[static_bin + 1] = static_cast<std::uint32_t>(slots_);
                slots_ += sizes[static_bin];
            }
        }
        // NaN, not the zeros of another share's map.
        if (ours && bin.segments.empty()) {
            bin.segments.push_back({0, 0, 0});
        }
    }
    for (const std::uint16_t label : qmap.statics.labels) {
        slot_of_pixel_.push_back(next_slot[label] == no_slot ? no_slot : next_slot[label]++);
    }
}

void TwoTime::add(const Events& events, std::span<const double> static_sums) {
    if (steps_ == most_rows_ * steps_per_row_) {
        halve();
    }
    const std::size_t row = steps_++ / steps_per_row_;
    if (row / panel_times == panels_.size()) {
        panels_.emplace_back(slots_ * panel_times);
    }
    for (Bin& bin : bins_) {
        for (Segment& segment : bin.segments) {
            segment.sums.resize(panels_.size() * panel_times);
            segment.sums[row] += static_sums[segment.static_bin];
        }
    }
    const std::span<float> panel = panels_[row / panel_times];
    for (std::size_t i = 0; i < events.size() && slots_ > 0; ++i) {
        const std::uint32_t pixel = events.index[i];
        if (const std::size_t slot = slot_of_pixel_[pixel]; slot != no_slot) {
            panel[slot * panel_times + row % panel_times] +=
                events.value[i] * (flat_.empty() ? 1 : flat_[pixel]);
        }
    }
}

void TwoTime::halve() {
    constexpr std::size_t half = panel_times / 2;
    for (std::size_t from = 0; from < panels_.size(); ++from) {
        for (std::size_t slot = 0; slot < slots_; ++slot) {
            float* const source = &panels_[from][slot * panel_times];
            std::array<float, half> pairs{};
            for (std::size_t i = 0; i < half; ++i) {
                pairs[i] = source[2 * i] + source[2 * i + 1];
            }
            std::fill_n(source, panel_times, 0.0F);
            std::ranges::copy(pairs, &panels_[from / 2][slot * panel_times + from % 2 * half]);
        }
    }
    for (Bin& bin : bins_) {
        for (Segment& segment : bin.segments) {
            for (std::size_t row = 1; row < most_rows_; ++row) {
                segment.sums[row / 2] += std::exchange(segment.sums[row], 0);
            }
        }
    }
    steps_per_row_ *= 2;
    settled_panels_ = 0;
}

void TwoTime::multiply(Bin& bin, std::size_t panels) const {
    bin.products.resize(panels);
    for (std::size_t panel = settled_panels_; panel < panels; ++panel) {
        bin.products[panel].assign((panel + 1) * square_values, 0);
    }
    std::vector<float> scale(panels * panel_times);
    for (const Segment& segment : bin.segments) {
        for (std::size_t row = 0; row < scale.size(); ++row) {
            const double sum = segment.sums[row];
            scale[row] = sum != 0 ? static_cast<float>(static_cast<double>(segment.pixels) / sum) : 0;
        }
        for (std::size_t done = 0; done < segment.pixels; done += gram::most_pixels) {
            const auto part_of = [&](std::size_t panel) {
                return gram::Panel{&panels_[panel][(segment.first_slot + done) * panel_times],
                                   &scale[panel * panel_times]};
            };
            for (std::size_t later = settled_panels_; later < panels; ++later) {
                for (std::size_t earlier = 0; earlier <= later; ++earlier) {
                    gram::add_products(part_of(earlier), part_of(later),
                                       std::min(gram::most_pixels, segment.pixels - done),
                                       &bin.products[later][earlier * square_values]);
                }
            }
        }
    }
}

Image TwoTime::normalised(const Bin& bin, std::size_t rows) {
    // Divided by their static bin's mean, a row's pixels sum to the number of those in bins that had light.
    std::vector<double> lit(rows);
    double pixels = 0;
    for (const Segment& segment : bin.segments) {
        pixels += static_cast<double>(segment.pixels);
        for (std::size_t row = 0; row < rows; ++row) {
            lit[row] += segment.sums[row] != 0 ? static_cast<double>(segment.pixels) : 0;
        }
    }
    std::vector<float> weight;
    weight.reserve(rows);
    for (const double count : lit) {
        weight.push_back(static_cast<float>(count > 0 ? std::sqrt(pixels) / count : not_a_number));
    }
    Image map{rows, rows, std::vector<float>(rows * rows)};
    for (std::size_t first = 0; first < rows; first += panel_times) {
        const std::size_t end = std::min(first + panel_times, rows);
        for (std::size_t row = 0; row < end; ++row) {
            const float* const sums = &bin.products[first / panel_times][row * panel_times];
            for (std::size_t column = std::max(first, row); column < end; ++column) {
                map.values[row * rows + column] = map.values[column * rows + row] =
                    sums[column - first] * weight[row] * weight[column];
            }
        }
    }
    return map;
}

std::vector<TwoTimeMap> TwoTime::maps() {
    const std::size_t rows = steps_ / steps_per_row_;
    std::vector<TwoTimeMap> result;
    for (Bin& bin : bins_) {
        if (bin.segments.empty()) {
            result.push_back({bin.label, {rows, rows, std::vector<float>(rows * rows)}});
        } else {
            multiply(bin, (rows + panel_times - 1) / panel_times);
            result.push_back({bin.label, normalised(bin, rows)});
        }
    }
    settled_panels_ = rows / panel_times;
    return result;
}

}  // namespace fccd::xpcs
