#include "processing/xpcs/analysis.h"

#include <algorithm>
#include <utility>

#include "processing/core/error.h"
#include "processing/fastccd/pixel_word.h"

namespace fccd::xpcs {
namespace {

/// A longer gap is a damaged number, or another run.
constexpr std::uint64_t longest_gap = 1'000'000;

}  // namespace

Analysis::Analysis(Options options)
    : options_{std::move(options)},
      multi_tau_{*options_.qmap, options_.flat, options_.multi_tau},
      statics_{*options_.qmap, options_.flat} {
    if (!options_.two_time.labels.empty()) {
        two_time_.emplace(*options_.qmap, options_.flat, options_.two_time);
    }
    if (options_.photons) {
        photons_.emplace(options_.qmap->shape, *options_.photons);
    }
    step_image_.resize(options_.multi_tau.frames_per_step > 1 ? options_.qmap->pixels() : 0);
}

void Analysis::advance_to(std::uint64_t number) {
    const std::uint64_t first = first_number_.value_or(number);
    first_number_ = first;
    if (const std::uint64_t next = first + books_.frames; number < next || number - next > longest_gap) {
        throw InputError{"frame number {} comes where {} should, so the frames are not those of one run",
                         number, next};
    }
    while (first + books_.frames < number) {
        ++books_.lost;
        pass(false);
    }
}

void Analysis::add(const ReducedFrame& frame) {
    advance_to(frame.number);
    if (frame.status == FrameStatus::whole) {
        clock_.note(frame.number, frame.timestamp);
    }
    if (!is_known(frame)) {
        ++books_.lost;
        pass(false);
    } else if (!in_stride()) {
        pass(false);
    } else {
        take_events(frame);
        const bool vetoed = is_vetoed();
        ++(vetoed ? books_.vetoed : books_.correlated);
        pass(!vetoed);
    }
}

bool Analysis::is_known(const ReducedFrame& frame) const {
    const std::span<const std::uint16_t> labels = options_.qmap->statics.labels;
    unsigned unknown = frame.status == FrameStatus::whole ? 0 : 1;
    for (std::size_t i = 0; i < frame.flagged_index.size(); ++i) {
        unknown |= (frame.flagged_word[i] & pixel_word::bad_bit) != 0 && labels[frame.flagged_index[i]] != 0
                       ? 1U
                       : 0U;
    }
    for (std::size_t pixel = 0; pixel < frame.dense.size(); ++pixel) {
        unknown |= std::isnan(frame.dense[pixel]) ? labels[pixel] : 0U;
    }
    return unknown == 0;
}

bool Analysis::in_stride() const {
    return books_.frames / options_.multi_tau.frames_per_step % options_.stride == 0;
}

void Analysis::take_events(const ReducedFrame& frame) {
    const bool dense = !frame.dense.empty();
    if (!dense) {
        events_.assign(frame.index, frame.intensity);
    } else if (!photons_) {
        events_.assign(frame.dense);
    }
    if (photons_) {
        const Events& clusters = dense ? photons_->clusters(frame.dense) : photons_->clusters(events_);
        histogram_.add(clusters.value);
        photons_->options().count(clusters.index, clusters.value, events_);
    }
    books_.events += events_.size();
}

bool Analysis::is_vetoed() {
    if (options_.veto_below == 0 && options_.veto_above == 0) {
        return false;
    }
    const double mean = statics_.measure(events_);
    return (options_.veto_below > 0 && mean < options_.veto_below) ||
           (options_.veto_above > 0 && mean > options_.veto_above);
}

void Analysis::pass(bool present) {
    const bool kept = in_stride();
    const std::size_t average = options_.multi_tau.frames_per_step;
    ++books_.frames;
    if (!kept) {
        return;
    }
    if (!present) {
        events_.resize(0);
    }
    step_frames_ += present ? 1 : 0;
    if (average > 1) {
        events_.add_to(step_image_);
        if (books_.frames % average != 0) {
            return;
        }
        events_.assign(step_image_);
        std::ranges::fill(step_image_, 0.0F);
    }
    end_step(std::exchange(step_frames_, 0));
}

void Analysis::end_step(std::size_t frames) {
    const double mean = statics_.measure(events_);
    statics_.record(frames);
    multi_tau_.add(events_, frames,
                   options_.normalise_flux && mean > 0 ? static_cast<double>(frames) / mean : 1);
    if (two_time_) {
        two_time_->add(events_, statics_.sums());
    }
}

Analysis::Partial Analysis::partial(bool last) {
    return {multi_tau_.sums(last), two_time_ ? two_time_->maps() : std::vector<TwoTimeMap>{}};
}

Result Analysis::finish(Partial whole) const {
    Result result{.qmap = options_.qmap,
                  .books = books_,
                  .exposure_s = options_.exposure_s,
                  .average = options_.multi_tau.frames_per_step,
                  .stride = options_.stride,
                  .delays = whole.sums.delays,
                  .pairs = whole.sums.pairs,
                  .correlation = normalise(whole.sums, *options_.qmap),
                  .statics = statics_.results(whole.sums.by_pixel),
                  .two_time = std::move(whole.two_time),
                  .steps_per_two_time_row = two_time_ ? two_time_->steps_per_row() : 1,
                  .photon_histogram = photons_ ? histogram_.counts() : std::vector<double>{},
                  .parameters = options_.parameters};
    const FrameClock::Timing timing = clock_.timing();
    result.start_time = timing.start;
    result.frame_time_s = options_.frame_time_s > 0 ? options_.frame_time_s : timing.period_s;
    result.books.pauses = timing.pauses;
    result.drift_alarm = result.statics.drift > options_.drift_limit;
    result.fit(options_.fit);
    return result;
}

}  // namespace fccd::xpcs
