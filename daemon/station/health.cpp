#include "daemon/station/health.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "daemon/station/view_channels.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

Alarm alarm_over(double value, double minor, double major) {
    if (value > major) {
        return Alarm::major;
    }
    return value > minor ? Alarm::minor : Alarm::none;
}

}  // namespace

Health::Health(Board& board, const Ledger& ledger, const DataRoot& root)
    : board_{board}, ledger_{ledger}, root_{root} {
    board.on_command("cam1:ResetStats", [this](bool reset) {
        if (reset) {
            board_.set_command("cam1:ResetStats", true);
            {
                const std::scoped_lock lock{mutex_};
                at_reset_ = ledger_.all_counters();
            }
            show_run();
            board_.set_command("cam1:ResetStats", false);
        }
    });
}

void Health::note(const FrameForms& forms, std::size_t pixels) {
    const ReducedFrame& sparse = forms[Storage::sparse];
    const auto total = std::reduce(sparse.intensity.begin(), sparse.intensity.end(), std::uint64_t{0},
                                   [](std::uint64_t a, std::uint64_t b) { return a + b; });
    const std::scoped_lock lock{mutex_};
    ++frames_;
    ++frames_for_rate_;
    last_number_ = sparse.number;
    kept_total_ += total;
    recent_events_ += sparse.index.size();
    recent_pixels_ += sparse.status == FrameStatus::missing ? 0 : pixels;
}

void Health::start_run(std::uint64_t frames) {
    const std::scoped_lock lock{mutex_};
    frames_ = frames_shown_ = kept_total_ = 0;
    board_.set_count("Status1:FramesPlanned_RBV", frames);
    board_.set_count("cam1:NumImagesCounter_RBV", 0);
    // The idle time before a run is no part of its rate.
    frames_for_rate_ = 0;
    rate_since_ = std::chrono::steady_clock::now();
}

void Health::show_run() {
    const std::scoped_lock lock{mutex_};
    const Counters books = ledger_.counters();
    show_counters(board_, books);
    const Counters since = ledger_.all_counters() -= at_reset_;
    const auto lost = static_cast<double>(since.packets_lost);
    board_.set("cam1:DroppedPck_RBV", lost, alarm_over(lost, 0, 0));
    board_.set("cam1:BadPck_RBV",
               static_cast<double>(since.packets_malformed + since.packets_oversized + since.packets_stray));
    board_.set("cam1:LastFrame_RBV", static_cast<double>(last_number_));

    const SourceReport source = ledger_.source();
    const double ring = source.ending == Ending::running ? std::round(100 * source.ring_fill) : 0;
    board_.set("cam1:PacketBuffer_RBV", ring, alarm_over(ring, 50, 90));
    board_.set("cam1:FrameBuffer_RBV", ring, alarm_over(ring, 50, 90));

    board_.set("Sparse1:Total_RBV", static_cast<double>(kept_total_),
               books.frames_lost() ? Alarm::minor : Alarm::none);
    if (recent_pixels_ > 0) {
        const double occupancy = static_cast<double>(std::exchange(recent_events_, 0)) /
                                 static_cast<double>(std::exchange(recent_pixels_, 0));
        board_.set("Sparse1:Occupancy_RBV", occupancy, alarm_over(occupancy, 1.0 / 3, 1));
    }
    const auto now = std::chrono::steady_clock::now();
    if (now - rate_since_ >= 1s) {
        const std::chrono::duration<double> interval = now - std::exchange(rate_since_, now);
        board_.set("cam1:ArrayRate_RBV",
                   static_cast<double>(std::exchange(frames_for_rate_, 0)) / interval.count());
    }
    board_.set_count("cam1:NumImagesCounter_RBV", frames_);
    board_.add_count("cam1:ArrayCounter", frames_ - std::exchange(frames_shown_, frames_));
}

void Health::show_disk() {
    std::error_code error;
    const double gigabytes =
        std::round(static_cast<double>(std::filesystem::space(root_.path(), error).available) / 1e7) / 100;
    board_.set("Status1:DiskFree_RBV", error ? 0.0 : gigabytes,
               error ? Alarm::invalid : alarm_over(-gigabytes, -10, -1));
}

}  // namespace fccd
