#pragma once

#include <chrono>
#include <filesystem>

#include "processing/core/stage.h"
#include "processing/features/record.h"

namespace fccd::features {

/// Finds the images, asks the system to start reading them, and submits them in batches of packed entries.
class BatchSource : public Source {
public:
    struct Pace {
        std::size_t ranks = 1;
        /// The batches that can be under way.
        std::size_t slots = 1;
        /// How long a rank should spend on a batch, and the most that its files may weigh.
        std::chrono::duration<double> batch_time{0.01};
        std::size_t batch_bytes = 16 * mebibyte;
    };

    BatchSource(std::vector<std::filesystem::path> inputs, const Pace& pace);

    /// An image that an earlier job has done.
    void leave_out(const Record& record);

    void run(Feed& feed) override;
    /// Whether it came to the end of its inputs.
    [[nodiscard]] bool finished() const { return finished_; }

private:
    [[nodiscard]] bool is_done(const Entry& entry);
    void add(Entry& entry, Feed& feed);
    void submit(Feed& feed);

    std::vector<std::filesystem::path> inputs_;
    Pace pace_;
    /// Hashes of names and frames. Each stands for one occurrence in the inputs.
    std::vector<std::uint64_t> done_;
    std::vector<bool> met_;
    bool finished_ = false;

    Lease batch_;
    std::size_t batch_size_ = 1;
    std::size_t entries_in_batch_ = 0;
    std::size_t bytes_in_batch_ = 0;
    std::size_t batches_ = 0;
    std::size_t entries_in_round_ = 0;
    std::chrono::steady_clock::time_point round_start_;
};

}  // namespace fccd::features
