#pragma once

#include <atomic>
#include <chrono>

#include "processing/core/stage.h"
#include "processing/laue/exports.h"
#include "processing/laue/result_store.h"

namespace fccd::laue {

struct Tally {
    /// By Status.
    std::array<std::uint64_t, status_names.size()> points{};
    std::uint64_t grains = 0;
    std::uint64_t suspect_grains = 0;
    /// Points that were kept from an earlier attempt.
    std::uint64_t resumed = 0;
    /// Points for which the scan has no position.
    std::uint64_t unplaced = 0;
    /// 0 if it is not known.
    std::uint64_t expected = 0;
    /// Summed over the new points.
    double analysis_seconds = 0;

    [[nodiscard]] std::uint64_t of(Status status) const {
        return points.at(static_cast<std::size_t>(status));
    }
    [[nodiscard]] std::uint64_t done() const;
};

/// Writes all the outputs of a scan, from the results of PatternStage.
class ScanSink : public Sink {
public:
    /// Sees each new pattern, on the sink's thread.
    using Observer = std::function<void(const Pattern&, const Tally&)>;

    /// With "resume", takes over the points of the output that is there. Throws InputError if a name is
    /// taken, or if those points were made with other settings.
    ScanSink(const Settings& settings, const ScanDescription& description, Observer observer);

    /// Gives the result file its name, so that it can be followed. Otherwise the first readable point does,
    /// and an older result survives a scan of which nothing can be read.
    void publish();

    void consume(std::span<const std::byte> result) override;
    void idle() override;
    void report(std::span<const std::byte> status) override;

    /// Throws InputError, and leaves no output, if there were points and none could be read.
    void finish(bool complete);

    [[nodiscard]] const Tally& tally() const { return tally_; }
    /// The files and folders that `finish` left.
    [[nodiscard]] const std::vector<std::string>& outputs() const { return outputs_; }

private:
    void take_over(const std::filesystem::path& path);
    void keep(const Pattern& pattern);

    bool overwrite_;
    OutputFile output_;
    GrainTable table_;
    std::filesystem::path pictures_;
    std::optional<LaueToolsFolder> lauetools_;
    Maps maps_;
    ResultWriter writer_;
    Observer observer_;
    Tally tally_;
    std::atomic<std::uint64_t> expected_{0};
    std::chrono::steady_clock::time_point flushed_ = std::chrono::steady_clock::now();
    bool published_ = false;
    std::string first_fault_;
    std::size_t warnings_ = 0;
    std::vector<std::string> outputs_;
};

}  // namespace fccd::laue
