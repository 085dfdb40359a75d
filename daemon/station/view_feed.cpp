#include "daemon/station/view_feed.h"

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
    : board_{board}, setup_{setup}, thread_{250ms, [this] { show_setup(); }} {
    board.on_command("View1:SumReset", [this](bool reset) {
        if (reset) {
            board_.set_command("View1:SumReset", true);
            thread_.post([this] {
                clear_sum();
                board_.set_command("View1:SumReset", false);
            });
        }
    });
}

void ViewFeed::start_run() {
    frame_index_ = 0;
    thread_.post([this] {
        show_setup();
        clear_sum();
    });
}

void ViewFeed::offer(const FrameForms& forms, const Geometry& geometry, std::uint64_t id, bool last) {
    const auto now = std::chrono::steady_clock::now();
    const std::uint64_t index = frame_index_++;
    if (const ReducedFrame& sparse = forms[Storage::sparse]; sparse.status != FrameStatus::missing) {
        part_.values.resize(geometry.pixels());
        part_.columns = geometry.columns();
        for (std::size_t i = 0; i < sparse.index.size(); ++i) {
            part_.values[sparse.index[i]] += sparse.intensity[i];
        }
        if (++part_.frames == most_frames_in_part || now >= next_sum_) {
            next_sum_ = now + sum_interval;
            hand_over_sum();
        }
    }

    const ReducedFrame& raw = forms[Storage::raw];
    if (!last && (busy_ || now < next_frame_ || raw.status == FrameStatus::missing)) {
        return;
    }
    next_frame_ = std::max(next_frame_ + frame_interval, now);
    busy_ = true;
    thread_.post([this, index, snapshot = Snapshot::of(raw, geometry, id)] {
        busy_ = false;
        show_frame(board_, snapshot, index);
    });
}

void ViewFeed::finish_run() {
    hand_over_sum();
}

void ViewFeed::hand_over_sum() {
    if (part_.frames > 0) {
        thread_.post([this, part = std::exchange(part_, {})] { show_sum(part); });
    }
}

void ViewFeed::show_sum(const PartSum& part) {
    if (!dark_shown_) {
        return;  // nothing was thresholded
    }
    sum_.resize(part.values.size());
    for (std::size_t pixel = 0; pixel < sum_.size(); ++pixel) {
        sum_[pixel] += part.values[pixel];
    }
    frames_in_sum_ += part.frames;
    board_.set_count("View1:SumFrames_RBV", frames_in_sum_);
    board_.set_array("View1:Sum", {part.columns, sum_.size() / part.columns, {sum_.begin(), sum_.end()}});
}

void ViewFeed::clear_sum() {
    sum_.clear();
    frames_in_sum_ = 0;
    board_.set_count("View1:SumFrames_RBV", 0);
    board_.set_array("View1:Sum", {});
}

void ViewFeed::show_setup() {
    const Recipe recipe = setup_.recipe();
    show_reduction(board_, recipe.reduction);
    if (std::exchange(dark_shown_, recipe.dark) != recipe.dark) {
        show_dark(board_, recipe.dark.get());
    }
}

}  // namespace fccd
