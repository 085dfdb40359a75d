#include "daemon/station/view_feed.h"

#include <algorithm>
#include <utility>

#include "daemon/station/view_channels.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

constexpr auto frame_interval = 30ms;
constexpr auto sum_interval = 500ms;
/// So many 16-bit values fit into 32 bits.
constexpr std::uint64_t most_frames_in_part = 65536;

}  // namespace

ViewFeed::ViewFeed(Board& board, const Setup& setup)
    : board_{board}, setup_{setup}, thread_{250ms, [this] {
                                                show_setup();
                                                show_sum();
                                            }} {
    board.on_command("View1:SumReset", [this](bool reset) {
        if (reset) {
            board_.set_command("View1:SumReset", true);
            restart_sum();
            board_.set_command("View1:SumReset", false);
        }
    });
}

void ViewFeed::start_run() {
    frame_index_ = 0;
    restart_sum();
    thread_.post([this] { show_setup(); });
}

std::shared_ptr<const Snapshot> ViewFeed::offer(const FrameForms& forms, const Geometry& geometry,
                                                std::uint64_t id, bool last) {
    const auto now = std::chrono::steady_clock::now();
    const std::uint64_t index = frame_index_++;
    add_to_sum(forms[Storage::sparse], geometry);
    const ReducedFrame& raw = forms[Storage::raw];
    if (!last && (busy_ || now < next_frame_ || raw.status == FrameStatus::missing)) {
        return nullptr;
    }
    next_frame_ = std::max(next_frame_ + frame_interval, now);
    busy_ = true;
    std::shared_ptr<const Snapshot> snapshot = Snapshot::of(raw, geometry, id);
    thread_.post([this, index, snapshot] {
        busy_ = false;
        show_frame(board_, snapshot, index);
    });
    return snapshot;
}

void ViewFeed::add_to_sum(const ReducedFrame& sparse, const Geometry& geometry) {
    const std::scoped_lock lock{mutex_};
    if (part_.frames < most_frames_in_part) {
        part_.add(sparse, geometry);
    }
}

void ViewFeed::restart_sum() {
    const std::scoped_lock lock{mutex_};
    part_.clear();
    restarted_ = true;
}

void ViewFeed::show_sum() {
    if (std::chrono::steady_clock::now() < next_sum_) {
        return;
    }
    next_sum_ = std::chrono::steady_clock::now() + sum_interval;
    std::unique_lock lock{mutex_};
    std::swap(part_, spare_);
    const bool restarted = std::exchange(restarted_, false);
    lock.unlock();
    if (restarted) {
        sum_ = {};
    }
    // Without a dark, nothing was thresholded.
    const bool grown = spare_.frames > 0 && dark_shown_;
    if (grown) {
        sum_.add(spare_);
    }
    if (grown || restarted) {
        sum_.show(board_);
    }
    spare_.clear();
}

void ViewFeed::show_setup() {
    const Recipe recipe = setup_.recipe();
    show_reduction(board_, recipe.reduction);
    if (std::exchange(dark_shown_, recipe.dark) != recipe.dark) {
        show_dark(board_, recipe.dark.get());
    }
}

}  // namespace fccd
