#pragma once

#include "daemon/acquisition/ledger.h"
#include "mpifccd/mpifccd.h"
#include "processing/fastccd/dark_stage.h"

namespace fccd {

/// Only keeps the books: the sums stay on the ranks until the end.
class DarkSink : public Sink {
public:
    explicit DarkSink(Ledger& ledger) : ledger_{ledger} {}

    void consume(std::span<const std::byte> result) override {
        const auto frame = from_bytes<FrameHeader>(result);
        count_missing_before(frame.index);
        ledger_.count_frames(frame.lost.any() ? FrameStatus::partial : FrameStatus::whole);
        first_timestamp_ = first_timestamp_.value_or(frame.timestamp());
    }

    void report(std::span<const std::byte> status) override { ledger_.receive(status); }

    void count_missing_before(std::uint64_t index) {
        ledger_.count_frames(FrameStatus::missing,
                             frames_before_ + index - ledger_.counters().frames_expected);
    }

    [[nodiscard]] double first_timestamp() const { return first_timestamp_.value_or(0); }

private:
    Ledger& ledger_;
    /// Those of earlier gain ranges, which are in the same books.
    std::uint64_t frames_before_ = ledger_.counters().frames_expected;
    std::optional<double> first_timestamp_;
};

/// The sums of all ranks, for each range that any of them met. They are right on the sink rank only.
[[nodiscard]] std::vector<DarkSums> combine_dark_sums(MPIFCCD& engine, DarkStage& stage);

/// Puts the ranges that `sums` cover into `dark`, which starts empty or as one that is being extended.
/// Throws InputError if the result would lack the sensitive range.
void fill_in_dark(Dark& dark, const std::vector<DarkSums>& sums, const Dark& about_these_frames);

}  // namespace fccd
