#pragma once

#include <algorithm>
#include <optional>

#include "processing/fastccd/reduced_frame.h"
#include "processing/xpcs/frame_clock.h"
#include "processing/xpcs/options.h"
#include "processing/xpcs/result.h"

namespace fccd::xpcs {

/// The whole analysis of one run, live or from a file, for one share of the pixels. Not thread-safe.
///
/// Time comes from the frames' numbers. A frame that is not there keeps its place, and adds to no pair.
class Analysis {
public:
    /// What one share has found. Its arrays are zero where they belong to another, so adding the bits of
    /// all shares' gives those of the whole.
    struct Partial {
        MultiTauSums sums;
        std::vector<TwoTimeMap> two_time;

        /// Visits the arrays that are added across shares.
        void for_each_array(const auto& visit) {
            visit(sums.by_bin);
            visit(sums.by_pixel);
            std::ranges::for_each(two_time, [&](auto& map) { visit(map.correlation.values); });
        }
    };

    explicit Analysis(Options options);
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;
    ~Analysis() = default;

    /// Time starts at this frame number, and not at that of the first frame. Before any other call.
    void start_at(std::uint64_t number) { first_number_ = number; }
    /// Sparse or dense, and of any status. Throws InputError if the numbers do not ascend, or leap absurdly.
    void add(const ReducedFrame& frame);
    /// Takes the frames before `number` that have not come as lost.
    void advance_to(std::uint64_t number);

    [[nodiscard]] const Books& books() const { return books_; }
    /// After a call with `last`, only `finish` may follow.
    [[nodiscard]] Partial partial(bool last);
    /// From the sum of all shares' partial results.
    [[nodiscard]] Result finish(Partial whole) const;

private:
    [[nodiscard]] bool is_known(const ReducedFrame& frame) const;
    [[nodiscard]] bool in_stride() const;
    void take_events(const ReducedFrame& frame);
    [[nodiscard]] bool is_vetoed();
    /// Moves on by one frame. If it is `present`, it is in `events_`.
    void pass(bool present);
    void end_step(std::size_t frames);

    Options options_;
    MultiTau multi_tau_;
    Statics statics_;
    std::optional<TwoTime> two_time_;
    std::optional<PhotonCounter> photons_;
    PhotonHistogram histogram_;

    Books books_;
    std::optional<std::uint64_t> first_number_;
    FrameClock clock_;
    Events events_;
    // The frames so far of a step that averages several.
    std::vector<float> step_image_;
    std::size_t step_frames_ = 0;
};

}  // namespace fccd::xpcs
