#pragma once

#include "daemon/acquisition/ledger.h"
#include "daemon/station/board.h"
#include "daemon/station/data_root.h"
#include "processing/fastccd/reduced_frame.h"

namespace fccd {

/// Shows the books, the frame rate, the ring and the disk on the board, with their alarms. Thread-safe.
class Health {
public:
    Health(Board& board, const Ledger& ledger, const DataRoot& root);

    /// From the thread that stores frames.
    void note(const FrameForms& forms, std::size_t pixels);
    /// `frames` is 0 if it has no set end.
    void start_run(std::uint64_t frames);

    void show_run();
    void show_disk();

private:
    Board& board_;
    const Ledger& ledger_;
    const DataRoot& root_;

    std::mutex mutex_;
    Counters at_reset_;
    std::uint64_t frames_ = 0;
    std::uint64_t frames_shown_ = 0;
    std::uint64_t last_number_ = 0;
    std::uint64_t kept_total_ = 0;
    std::uint64_t recent_events_ = 0;
    std::uint64_t recent_pixels_ = 0;
    std::uint64_t frames_for_rate_ = 0;
    std::chrono::steady_clock::time_point rate_since_ = std::chrono::steady_clock::now();
};

}  // namespace fccd
