#include "processing/xpcs/multi_tau.h"

#include <hwy/cache_control.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd::xpcs {
namespace {

using strip::Event;

constexpr std::uint32_t no_slot = UINT32_MAX;
constexpr std::size_t tile_pixels = std::size_t{1} << strip::place_bits;
constexpr std::size_t tile_strips = tile_pixels / strip::pixels;
constexpr std::size_t chunk_events = 256;
constexpr std::size_t line_events = Buffer::alignment / sizeof(Event);
/// Keeps the bins of one strip within the second-level cache.
constexpr std::size_t most_block_steps = 8192;

/// Counts the block's pairs of frames, and lists what the bins that lack frames take from each sum.
void weigh_pairs(std::span<const double> present, std::size_t history, std::uint64_t older_bins,
                 strip::Level& plan, std::span<double> pairs) {
    for (std::size_t time = 0; time < plan.new_bins; ++time) {
        const double now = present[history + time];
        for (std::uint32_t i = 0; i < plan.lags; ++i) {
            const std::size_t lag = plan.first_lag + i;
            const double then = present[history + time - lag];
            pairs[i] += now * then;
            if (then < plan.full) {
                plan.future_corrections.push_back({static_cast<std::int32_t>(time), i, plan.full - then});
            }
            if (now < plan.full && older_bins + time >= lag) {
                plan.past_corrections.push_back({static_cast<std::int32_t>(time - lag), i, plan.full - now});
            }
        }
    }
}

void require_memory(std::size_t bytes) {
    const auto host_bytes = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    if (bytes > host_bytes / 2) {
        throw Error{
            "the correlator's sums need {}, over half of this host's memory. Narrow the range of q, or take "
            "fewer delays per level",
            format_bytes(bytes)};
    }
}

}  // namespace

MultiTau::MultiTau(const Qmap& qmap, std::span<const float> flat, const Options& options)
    : options_{options}, history_{2 * options.delays_per_level}, static_bins_{qmap.statics.bins()} {
    lay_out_pixels(qmap, flat);
    const std::size_t tiles = (bin_of_strip_.size() + tile_strips - 1) / tile_strips;
    chunks_.resize(tiles);
    cursors_.resize(tiles);
    sum_of_slot_.resize(tiles * tile_pixels);
    arena_.resize(options.block_bytes + (qmap.pixels() + (tiles + 1) * chunk_events) * sizeof(Event));
    add_level();
}

void MultiTau::lay_out_pixels(const Qmap& qmap, std::span<const float> flat) {
    const std::vector<std::size_t> sizes = qmap.statics.sizes();
    const std::size_t valid = std::reduce(sizes.begin(), sizes.end());
    // Whole static bins, so that no sum depends on how many shares there are.
    std::vector<std::uint32_t> next_slot(sizes.size() + 1, no_slot);
    for (std::size_t bin = 0, before = 0; bin < sizes.size(); before += sizes[bin++]) {
        if (sizes[bin] > 0 &&
            (before + sizes[bin] / 2) * options_.share.parts / valid == options_.share.part) {
            next_slot[bin + 1] = static_cast<std::uint32_t>(bin_of_strip_.size() * strip::pixels);
            bin_of_strip_.insert(bin_of_strip_.end(), (sizes[bin] + strip::pixels - 1) / strip::pixels,
                                 static_cast<std::uint32_t>(bin));
        }
    }
    flat_of_slot_.resize(bin_of_strip_.size() * strip::pixels);
    slot_of_pixel_.assign(qmap.pixels(), no_slot);
    for (std::size_t pixel = 0; pixel < qmap.pixels(); ++pixel) {
        if (std::uint32_t& slot = next_slot[qmap.statics.labels[pixel]]; slot != no_slot) {
            flat_of_slot_[slot] = flat.empty() ? 1 : flat[pixel];
            slot_of_pixel_[pixel] = slot++;
        }
    }
}

std::uint32_t MultiTau::new_chunk(std::size_t tile) {
    const std::size_t start = std::exchange(arena_used_, arena_used_ + chunk_events);
    return chunks_[tile].emplace_back(static_cast<std::uint32_t>(start));
}

void MultiTau::add(const Events& events, std::size_t frames, double scale) {
    const std::span<Event> arena = view_as<Event>(arena_.bytes());
    if (scale_.size() == most_block_steps ||
        arena_used_ + events.size() + (cursors_.size() + 1) * chunk_events > arena.size()) {
        run_block(/*keep=*/true, nullptr);
    }
    const auto time = static_cast<std::uint32_t>(scale_.size() << strip::place_bits);
    const std::span<const std::uint32_t> slots = slot_of_pixel_;
    const std::span<std::uint32_t> cursors = cursors_;
    for (const float* value = events.value.data(); const std::uint32_t pixel : events.index) {
        if (const std::uint32_t slot = slots[pixel]; slot != no_slot) {
            const std::size_t tile = slot / tile_pixels;
            const std::uint32_t place = cursors[tile] % chunk_events == 0 ? new_chunk(tile) : cursors[tile];
            arena[place] = {time | static_cast<std::uint32_t>(slot % tile_pixels), *value};
            cursors[tile] = place + 1;
            hwy::Prefetch(
                &arena[place + 2 * line_events]);  // there are more tiles than the processor follows
        }
        ++value;
    }
    scale_.push_back(scale);
    levels_[0].present.push_back(static_cast<double>(frames));
}

void MultiTau::add_level() {
    levels_.push_back({.present = std::vector<double>(history_),
                       .pairs = std::vector<double>(levels_.empty() ? history_ : history_ / 2)});
}

std::vector<strip::Level> MultiTau::plan_block() {
    std::vector<strip::Level> plans;
    for (std::size_t i = 0; i < levels_.size(); ++i) {
        const std::size_t new_bins = levels_[i].present.size() - history_;
        // The next level starts as late as it can: when the first bins are about to leave the history.
        if (i + 1 == levels_.size() && levels_[i].bins + new_bins > history_) {
            add_level();
        }
        Level& level = levels_[i];
        strip::Level plan{.first_lag = history_ + 1 - level.pairs.size(),
                          .lags = level.pairs.size(),
                          .full = static_cast<double>(options_.frames_per_step << i),
                          .new_bins = new_bins};
        weigh_pairs(level.present, history_, level.bins, plan, level.pairs);
        if (i + 1 < levels_.size()) {
            plan.carried = level.bins - 2 * levels_[i + 1].bins;
            for (std::size_t bin = history_ - plan.carried; bin + 1 < level.present.size(); bin += 2) {
                levels_[i + 1].present.push_back(level.present[bin] + level.present[bin + 1]);
            }
        }
        level.bins += new_bins;
        level.present.erase(level.present.begin(),
                            level.present.end() - static_cast<std::ptrdiff_t>(history_));
        plan.pairs = level.pairs;
        plan.pairs.resize(std::clamp<std::size_t>(level.bins, plan.first_lag, history_ + 1) - plan.first_lag);
        plans.push_back(std::move(plan));
    }
    return plans;
}

void MultiTau::attach_state(std::vector<strip::Level>& plan, std::size_t strips) {
    const std::size_t row_values = strips * strip::pixels;
    std::size_t values = 0;
    for (std::size_t i = 0; i < plan.size(); ++i) {
        Level& level = levels_[i];
        const bool has_past = !level.past.empty() || !plan[i].past_corrections.empty();
        const std::size_t past_values = has_past ? plan[i].lags * row_values : 0;
        const std::size_t state_values = plan[i].state_rows(history_) * row_values;
        require_memory((values += state_values + past_values) * sizeof(double));
        level.state.resize(state_values);
        level.past.resize(past_values);
        plan[i].state = level.state.data();
        plan[i].past = has_past ? level.past.data() : nullptr;
    }
}

void MultiTau::sort_tile(std::size_t tile) {
    const std::span<const Event> arena = view_as<const Event>(arena_.bytes());
    const auto for_each_event = [&, cursor = cursors_[tile]](const auto& visit) {
        for (const std::uint32_t& start : chunks_[tile]) {
            const bool last = &start == &chunks_[tile].back();
            for (std::size_t ahead = 0; !last && ahead < chunk_events; ahead += line_events) {
                hwy::Prefetch(&arena[*std::next(&start) + ahead]);
            }
            std::ranges::for_each(arena.subspan(start, last ? cursor - start : chunk_events), visit);
        }
    };
    strip_ends_.assign(tile_strips, 0);
    std::uint32_t* const ends = strip_ends_.data();
    for_each_event([ends, sums = &sum_of_slot_[tile * tile_pixels]](Event event) {
        ++ends[event.place % tile_pixels / strip::pixels];
        sums[event.place % tile_pixels] += event.value;
    });
    std::exclusive_scan(ends, ends + tile_strips, ends, 0U);
    sorted_.clear();
    sorted_.resize(chunks_[tile].size() * chunk_events * sizeof(Event));
    for_each_event([ends, sorted = view_as<Event>(sorted_.bytes())](Event event) {
        sorted[ends[event.place % tile_pixels / strip::pixels]++] = event;
    });
    chunks_[tile].clear();
    cursors_[tile] = 0;
}

void MultiTau::run_block(bool keep, MultiTauSums* sums) {
    std::vector<strip::Level> plan = plan_block();
    attach_state(plan, keep ? bin_of_strip_.size() : 1);
    has_state_ = keep;
    const std::size_t rows = 2 * history_ + scale_.size();
    AlignedVector<double> bins(2 * rows * strip::pixels);
    std::vector<std::uint32_t> times(2 * rows);
    const strip::Block block{history_,     plan,        scale_, bins.data(), &bins[rows * strip::pixels],
                             times.data(), &times[rows]};
    AlignedVector<double> bin_sums;
    if (sums != nullptr) {
        for (std::size_t i = 0; i < plan.size(); ++i) {
            for (std::size_t k = 0; k < plan[i].pairs.size(); ++k) {
                sums->delays.push_back(static_cast<double>((plan[i].first_lag + k) << i));
                sums->pairs.push_back(plan[i].pairs[k]);
            }
        }
        sums->by_bin.resize(static_bins_ * sums->delays.size() * strip::sum_count);
        bin_sums.resize(sums->delays.size() * strip::sum_count * strip::pixels);
    }

    for (std::size_t number = 0, start = 0; number < bin_of_strip_.size(); ++number) {
        if (number % tile_strips == 0) {
            sort_tile(number / tile_strips);
            start = 0;
        }
        for (std::size_t i = 0; !keep && i < levels_.size(); ++i) {
            std::ranges::fill(levels_[i].state, 0.0);
            std::ranges::fill(levels_[i].past, 0.0);
        }
        const std::size_t end = strip_ends_[number % tile_strips];
        strip::advance(block, keep ? number : 0,
                       view_as<const Event>(sorted_.bytes()).subspan(start, end - start));
        start = end;
        if (sums != nullptr) {
            strip::add_to_sums(block, keep ? number : 0, &flat_of_slot_[number * strip::pixels],
                               bin_sums.data());
            finish_bin(number, bin_sums, *sums);
        }
    }
    arena_used_ = 0;
    scale_.clear();
}

/// Moves `rows` into `sums` if `strip` is the last of its static bin.
void MultiTau::finish_bin(std::size_t strip, std::span<double> rows, MultiTauSums& sums) const {
    const std::size_t bin = bin_of_strip_[strip];
    if (strip + 1 < bin_of_strip_.size() && bin_of_strip_[strip + 1] == bin) {
        return;
    }
    const std::size_t count = rows.size() / strip::pixels;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        sums.by_bin[bin * count + i / strip::pixels] += std::exchange(rows[i], 0);
    }
}

MultiTauSums MultiTau::sums(bool last) {
    MultiTauSums result;
    run_block(has_state_ || !last, &result);
    result.by_pixel.resize(slot_of_pixel_.size());
    std::ranges::transform(slot_of_pixel_, result.by_pixel.begin(), [this](std::uint32_t slot) {
        return slot == no_slot ? 0 : sum_of_slot_[slot] * flat_of_slot_[slot];
    });
    return result;
}

Correlation normalise(const MultiTauSums& sums, const Qmap& qmap) {
    struct Total {
        double g2 = 0, static_bins = 0, excess = 0, excess_squared = 0, pixels = 0;
    };
    const std::size_t delays = sums.delays.size();
    const std::vector<std::size_t> sizes = qmap.statics.sizes();
    std::vector<Total> totals(delays * qmap.dynamics.bins());
    for (std::size_t bin = 0; bin < sizes.size(); ++bin) {
        const auto pixels = static_cast<double>(sizes[bin]);
        for (std::size_t delay = 0; delay < delays && sizes[bin] > 0; ++delay) {
            const double* const sum = &sums.by_bin[(bin * delays + delay) * strip::sum_count];
            Total& total = totals[delay * qmap.dynamics.bins() + qmap.dynamic_of_static[bin] - 1];
            if (const double both = sum[strip::past] * sum[strip::future];
                both != 0 && sums.pairs[delay] > 0) {
                total.g2 += sum[strip::products] * sums.pairs[delay] * pixels / both;
                ++total.static_bins;
            }
            total.excess += sum[strip::excess];
            total.excess_squared += sum[strip::excess_squared];
            total.pixels += pixels;
        }
    }
    Correlation result;
    for (const Total& total : totals) {
        const double squares =
            std::max(0.0, total.excess_squared - total.excess * total.excess / total.pixels);
        result.g2.push_back(total.static_bins > 0 ? total.g2 / total.static_bins : not_a_number);
        result.error.push_back(total.static_bins > 0 && total.pixels > 1
                                   ? std::sqrt(squares / (total.pixels - 1) / total.pixels)
                                   : not_a_number);
    }
    return result;
}

}  // namespace fccd::xpcs
