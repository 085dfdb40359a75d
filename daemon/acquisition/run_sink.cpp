#include "daemon/acquisition/run_sink.h"

#include <cmath>
#include <utility>

#include "processing/core/log.h"
#include "processing/core/text.h"

namespace fccd {

using Seconds = std::chrono::duration<double>;

void RunSink::consume(std::span<const std::byte> result) {
    // The counters are those of the last form, which is the most reduced.
    auto header = from_bytes<ReductionHeader>(result);
    FrameForms forms = FrameForms::missing(header.frame.number, header.frame.timestamp());
    for (; !result.empty(); result = result.subspan(header.size_bytes)) {
        header = from_bytes<ReductionHeader>(result);
        forms[header.storage] = view_reduction(result, gaps_);
    }
    const FrameHeader& frame = header.frame;
    if (previous_) {
        add_missing(frame.index, frame,
                    Seconds{frame.time - previous_->time} / (frame.index - previous_->index));
    } else {
        check_dark_age(frame);
        add_missing(frame.index, frame, frame.period);
    }

    store_.append(forms);
    ++next_index_;
    previous_ = frame;
    Counters counters = header.counters;
    counters.count_frames(forms[header.storage].status);
    ledger_.add(counters);

    if (header.baseline && !std::exchange(warned_of_baseline_, true)) {
        log::warning(
            "at frame {} the baseline of channel {} is {:+.1f} counts ({:+.1f} sigma) off its dark. Take a "
            "new dark",
            frame.index, header.baseline->channel, header.baseline->counts, header.baseline->sigmas);
    }
    if (counters.frames_saturated > 0 && !std::exchange(warned_of_saturation_, true)) {
        log::warning("frame {} is saturated: {} of its pixels are over the threshold", frame.index,
                     header.events);
    }
    store_.commit_if_due();
}

void RunSink::failed(std::uint64_t /*item*/, std::string_view reason) {
    ledger_.add({.frames_failed = 1});
    if (!std::exchange(warned_of_failure_, true)) {
        log::warning("a frame could not be processed, and is stored as missing: {}", reason);
    }
}

void RunSink::finish() {
    if (previous_) {
        add_missing(ledger_.source().frames, *previous_, previous_->period);
    }
}

void RunSink::add_missing(std::uint64_t end, const FrameHeader& anchor, Seconds period) {
    for (; next_index_ < end; ++next_index_) {
        const auto distance = static_cast<std::int64_t>(next_index_ - anchor.index);
        store_.append(
            FrameForms::missing(anchor.number + static_cast<std::uint64_t>(distance),
                                anchor.timestamp() + period.count() * static_cast<double>(distance)));
        ledger_.count_frames(FrameStatus::missing);
        store_.commit_if_due();
    }
}

void RunSink::check_dark_age(const FrameHeader& first) const {
    if (dark_timestamp_ > 0 && std::abs(first.timestamp() - dark_timestamp_) > dark_max_age_.count()) {
        log::warning("the dark is stale: it was taken at {}, and this run at {}. Take a new dark",
                     format_time(dark_timestamp_), format_time(first.timestamp()));
    }
}

}  // namespace fccd
