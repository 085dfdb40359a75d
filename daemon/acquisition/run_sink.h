#pragma once

#include "daemon/acquisition/frame_store.h"
#include "daemon/acquisition/ledger.h"

namespace fccd {

/// Takes reduced frames in order, gives each frame that never came a row of its own, and stores them.
class RunSink : public Sink {
public:
    /// Warns if the first frame is more than `dark_max_age` from `dark_timestamp`, unless that is 0.
    RunSink(Ledger& ledger, FrameStore& store, double dark_timestamp,
            std::chrono::duration<double> dark_max_age)
        : ledger_{ledger}, store_{store}, dark_timestamp_{dark_timestamp}, dark_max_age_{dark_max_age} {}

    void consume(std::span<const std::byte> result) override;
    /// The frame becomes a missing one, and the run goes on.
    void failed(std::uint64_t item, std::string_view reason) override;
    void idle() override { store_.commit_if_due(); }
    void report(std::span<const std::byte> status) override { ledger_.receive(status); }

    /// After the last result: adds the frames that are missing from the end of the run.
    void finish();

private:
    /// Adds missing frames up to index `end`, timed by their distance from `anchor`.
    void add_missing(std::uint64_t end, const FrameHeader& anchor, std::chrono::duration<double> period);
    void check_dark_age(const FrameHeader& first) const;

    Ledger& ledger_;
    FrameStore& store_;
    double dark_timestamp_;
    std::chrono::duration<double> dark_max_age_;
    std::uint64_t next_index_ = 0;
    std::optional<FrameHeader> previous_;
    std::vector<PacketRange> gaps_;
    bool warned_of_failure_ = false;
    bool warned_of_baseline_ = false;
    bool warned_of_saturation_ = false;
};

}  // namespace fccd
