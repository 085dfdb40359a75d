#include "tools/commands/laue/progress_pvs.h"

#include <thread>

#include "processing/laue/scan_layout.h"

namespace fccd {
namespace {

std::span<const Channel> describe(ChannelList& list) {
    using enum Parameter::Type;
    list.block = "Laue1:";
    list.state("State_RBV", "Running|Complete|Interrupted", "Whether the scan goes on.");
    list.status("PointsExpected_RBV", integer, "Points of the whole scan, or 0 if that is not known.");
    list.status("PointsDone_RBV", integer, "Points so far.");
    list.status("PointsIndexed_RBV", integer, "Points with a grain.");
    list.status("PointsUnreadable_RBV", integer, "Points whose image could not be used.");
    list.status("Rate_RBV", real, "Points a second since the start.", "1/s");
    list.status("LastFile_RBV", path, "The file of the latest point.");
    list.status("LastStatus_RBV", text, "Its status.");
    list.status("LastPeaks_RBV", integer, "Its peaks.");
    list.status("LastGrains_RBV", integer, "Its grains.");
    list.status("LastResidual_RBV", real, "The mean residual of its first grain.", "pixels");
    return list.channels;
}

}  // namespace

LaueProgressPvs::LaueProgressPvs(const Settings& settings) : board_{describe(list_)}, ioc_{board_, settings} {
    board_.set_count("Laue1:PointsExpected_RBV", laue::ScanLayout{settings}.points());
}

void LaueProgressPvs::show(const laue::Pattern& pattern, const laue::Tally& tally, double rate) {
    const auto unreadable = static_cast<std::int64_t>(tally.of(laue::Status::unreadable));
    board_.set("Laue1:LastFile_RBV", std::filesystem::path{pattern.file}.filename().string());
    board_.set("Laue1:LastStatus_RBV", name_of(pattern.point.status));
    board_.set_count("Laue1:LastPeaks_RBV", pattern.peaks.size());
    board_.set_count("Laue1:LastGrains_RBV", pattern.grains.size());
    board_.set("Laue1:LastResidual_RBV", pattern.grains.empty() ? 0.0 : pattern.grains.front().residual_px,
               pattern.grains.empty() ? Alarm::invalid : Alarm::none);
    board_.set("Laue1:Rate_RBV", rate);
    board_.set("Laue1:PointsUnreadable_RBV", unreadable, unreadable > 0 ? Alarm::minor : Alarm::none);
    board_.set_count("Laue1:PointsIndexed_RBV", tally.of(laue::Status::indexed));
    board_.set_count("Laue1:PointsExpected_RBV", tally.expected);
    board_.set_count("Laue1:PointsDone_RBV", tally.done());
}

void LaueProgressPvs::show_end(bool complete) {
    board_.set("Laue1:State_RBV", complete ? "Complete" : "Interrupted");
    std::this_thread::sleep_for(std::chrono::milliseconds{300});
}

}  // namespace fccd
