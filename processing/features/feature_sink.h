#pragma once

#include <chrono>

#include "processing/core/stage.h"
#include "processing/features/extractor.h"
#include "processing/features/feature_file.h"

namespace fccd::features {

/// Writes batches of packed records to --out, after what an earlier job has left there if --resume is given.
class FeatureSink : public Sink {
public:
    struct Tally {
        std::uint64_t images = 0;
        /// Of those, the ones that an earlier job did.
        std::uint64_t resumed = 0;
        std::uint64_t skipped = 0;
        /// The first few, each with its reason.
        std::vector<std::string> problems;
    };

    FeatureSink(const Settings& settings, const Extractor& extractor);

    /// Whether there is an earlier job to go on with.
    [[nodiscard]] static bool resumes(const Settings& settings);

    void consume(std::span<const std::byte> result) override;
    void failed(std::uint64_t /*item*/, std::string_view reason) override { throw Error{"{}", reason}; }
    void idle() override;

    /// Without it, the file stays as a kill would leave it.
    void finish(bool complete);
    /// Whether the file has its name, or may take it without costing an older file that was whole.
    [[nodiscard]] bool may_publish() const { return may_publish_; }
    [[nodiscard]] const Tally& tally() const { return tally_; }

private:
    using Clock = std::chrono::steady_clock;

    OutputFile output_;
    bool may_publish_;
    FeatureWriter writer_;
    Tally tally_;
    Record record_;
    Clock::time_point last_commit_ = Clock::now();
    std::uint64_t images_at_commit_ = 0;
};

}  // namespace fccd::features
