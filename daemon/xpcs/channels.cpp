#include "daemon/xpcs/channels.h"

#include <format>

#include "processing/fastccd/geometry.h"
#include "processing/xpcs/photons.h"
#include "processing/xpcs/statics.h"

namespace fccd {
namespace {

using Type = ChannelList::Type;

constexpr std::size_t bins = xpcs::most_dynamic_bins;
constexpr std::size_t delays = 512;
constexpr std::size_t pixels = Geometry::max_columns * Geometry::max_rows;
constexpr std::string_view fit_statuses = "ok|unresolved|failed|no data";

// clang-format off
void add_controls(ChannelList& list) {
    list.command(Channel::Role::action, "Restart", "Done|Restart", "Forgets the frames so far, and goes on with the present settings.");
    list.setting("AutoSave", Type::choice, "Yes", ChannelList::no_yes, "Writes each acquisition's result under xpcs/ in the data root.");
    list.status("FullFileName_RBV", Type::path, "The result file of the last acquisition.");
    list.state("State_RBV", "Idle|Correlating|Error", "Major alarm on Error. The acquisition goes on regardless.");
    list.status("Message_RBV", Type::path, "Why there is no result, or what is wrong with it.");
    list.status("QmapMessage_RBV", Type::path, "Why the present settings give no qmap. Empty if they do.");
    list.status("Frames_RBV", Type::integer, "Frame numbers that the result spans.");
    list.status("FramesCorrelated_RBV", Type::integer, "Frames in the result.");
    list.status("FramesLost_RBV", Type::integer, "Frames that are missing, partial, or have an unknown pixel in a bin.");
    list.status("FramesVetoed_RBV", Type::integer, "Frames whose mean was out of bounds.");
    list.status("FramesSkipped_RBV", Type::integer, "Frames that the correlator had no time for. Minor alarm unless 0. They are stored all the same.");
    list.status("StepTime_RBV", Type::real, "The frame period, times Average and Stride.", "s");
    list.status("Drift_RBV", Type::real, "The greatest share by which a bin's intensity has strayed, beyond its noise.");
    list.state("DriftAlarm_RBV", ChannelList::no_yes, "Minor alarm once that is over DriftLimit.");
}

void add_estimate(ChannelList& list, std::string_view name, std::string_view help, std::string_view unit = "") {
    list.status(std::format("{}_RBV", name), Type::real, help, unit);
    list.status(std::format("{}Error_RBV", name), Type::real, "Its standard error.", unit);
}

void add_estimates(ChannelList& list, std::string_view name, std::string_view help, std::string_view unit = "") {
    list.array(std::format("{}s", name), bins, help, unit);
    list.array(std::format("{}Errors", name), bins, "Their standard errors.", unit);
}

void add_fits(ChannelList& list) {
    list.setting("Bin", Type::integer, "1", "1..2048", "The dynamic bin that the next PVs, and TwoTime, are of.");
    add_estimate(list, "Contrast", "The fitted contrast of that bin.");
    add_estimate(list, "RelaxationTime", "Its relaxation time. NaN, with an invalid alarm, unless the fit is ok.", "s");
    list.state("FitStatus_RBV", fit_statuses, "Whether its decay is resolved.", 3);
    list.setting("Precision", Type::real, "0.05", "0..1", "The relative error of the relaxation time that is enough.");
    list.state("Enough_RBV", ChannelList::no_yes, "Whether the error is that small, and the run 20 relaxation times long.");
    add_estimate(list, "Diffusion", "D of rate = D q^2, over the resolved bins.", "A^2/s");
    add_estimate(list, "Exponent", "n of time = a q^n, which is -2 for diffusion.");

    list.array("Q", bins, "The centre of each dynamic bin.", "1/A");
    list.array("Phi", bins, "Its angle.", "degrees");
    list.array("MeanQSquared", bins, "Its mean square of q, against which D is fitted.", "1/A^2");
    add_estimates(list, "Contrast", "The fitted contrast of each dynamic bin.");
    add_estimates(list, "RelaxationTime", "Its relaxation time, or NaN.", "s");
    add_estimates(list, "Rate", "One over that.", "1/s");
    list.array("FitStatuses", bins, "The number of its FitStatus_RBV: 0 ok, 1 unresolved, 2 failed, 3 no data.");
}

void add_curves(ChannelList& list) {
    list.array("Delays", delays, "The delays of g2.", "s");
    list.array("G2", bins * delays, "A row for each dynamic bin, and a column for each delay.");
    list.array("G2Errors", bins * delays, "Their standard errors.");
    list.array("G2Fits", bins * delays, "The fitted curves.");
    list.array("TwoTime", shown_two_time_rows * shown_two_time_rows, "The two-time map of Bin, or else of the first of TwoTimeBins. Its diagonal is the mean of its neighbours.");
    list.status("TwoTimeBin_RBV", Type::integer, "The bin that it is of.");
    list.status("TwoTimeStep_RBV", Type::real, "The time from one of its rows to the next.", "s");
    list.array("Labels", pixels, "The dynamic bin of each pixel by the present settings, or 0.");
    list.array("Saxs2D", pixels, "The mean of each pixel. NaN where it is in no bin.");
    list.array("SaxsQ", xpcs::most_static_bins, "The centre of each static bin.", "1/A");
    list.array("Saxs1D", xpcs::most_static_bins, "Its mean pixel.");
    list.array("Stability", xpcs::most_static_bins * xpcs::StaticResults::spans, "Saxs1D for each tenth of the run.");
    list.array("Intensity", shown_intensities, "The mean pixel over time.");
    list.status("IntensityStep_RBV", Type::real, "The time from one of its points to the next.", "s");
    list.array("PhotonHistogram", xpcs::PhotonHistogram::bins, "How many clusters had each sum, if photons are counted.");
}
// clang-format on

}  // namespace

void add_xpcs_channels(ChannelList& list) {
    list.block = "Xpcs1:";
    add_controls(list);
    add_fits(list);
    add_curves(list);
}

}  // namespace fccd
