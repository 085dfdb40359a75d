#pragma once

#include "daemon/acquisition/camera_job.h"
#include "daemon/station/setup.h"
#include "processing/fastccd/dark_stage.h"

namespace fccd {

/// The ranks of a daemon, which take run after run. The sink rank gives the orders, and the others call
/// `follow_orders`. The socket, the ring and the stages are kept between runs, so that one starts at once.
class Crew {
public:
    /// `quit` is this process's own flag.
    Crew(MPIFCCD& engine, const Settings& settings, const StopFlag& quit);

    /// Returns when the crew is dismissed.
    void follow_orders();

    // On the sink rank.

    /// Finds a rank that has died or hangs. Returns whether any rank was asked to quit.
    bool check_in();
    /// Must come before `run`. Does nothing if nothing has changed.
    void prepare(const Recipe& recipe, const FrameFormat& format);
    void run(const FramePlan& plan, Sink& sink, const StopFlag& stop);
    /// Adds to the sums, which start afresh if `first` is set.
    void sum_darks(const FramePlan& plan, bool first, Sink& sink, const StopFlag& stop);
    [[nodiscard]] std::vector<DarkSums> take_dark_sums();
    void dismiss();

    /// The address on which packets are received.
    [[nodiscard]] const std::string& address() const { return address_; }

private:
    struct Order {
        enum class Kind : std::uint8_t {
            check_in,
            prepare,
            run,
            first_darks,
            more_darks,
            take_dark_sums,
            dismiss
        };

        Kind kind = Kind::check_in;
        FramePlan plan{FrameFormat{{960, 2}}};
        ReductionOptions reduction{};
        bool has_dark = false;
        bool dense = false;
    };

    /// Sends the sink rank's order to all, and returns it.
    Order share(const Order& order);
    void carry_out(const Order& order, Sink* sink, const StopFlag& stop);
    void give_back_memory();
    void make_stage(const Order& order);

    MPIFCCD& engine_;
    const StopFlag& quit_;
    CameraJob job_;
    std::string address_;
    std::optional<Recipe> recipe_;
    std::shared_ptr<const Dark> dark_to_share_;
    std::shared_ptr<Stage> stage_;
    std::shared_ptr<DarkStage> dark_stage_;
    std::vector<DarkSums> dark_sums_;
    std::vector<std::uint64_t> anyone_quits_{0};
    std::chrono::steady_clock::time_point next_trim_;
};

}  // namespace fccd
