#pragma once

#include "processing/warp/job.h"

namespace fccd::warp {

/// How a rank's memory is shared out. Every rank comes to the same one.
class Budget {
public:
    /// The engine may hold `results` results on one rank. Throws InputError, naming the least that would do,
    /// if "memory" is too little.
    Budget(const Job& job, const Settings& settings, std::size_t ranks, std::size_t results);

    /// Cuts a plane's grid of output tiles into batches, which are the engine's items. Each is as large as
    /// `share` of the spare memory allows, but has at most `most_pixels`, or one tile.
    [[nodiscard]] Tiling batches(double share, std::size_t most_pixels) const;
    /// What is then left for input tiles, beside the one in use.
    [[nodiscard]] std::size_t left_after(const Tiling& batches) const;

private:
    const Job& job_;
    std::size_t ranks_;
    /// For each output tile of a batch.
    std::size_t tile_bytes_;
    /// What is over when a batch has one tile.
    std::size_t spare_bytes_ = 0;
};

/// The most that `Job::encode` appends.
[[nodiscard]] std::size_t encoded_bytes(const Job& job);

/// The output tiles of a batch, in order.
[[nodiscard]] std::vector<std::size_t> tiles_of(const Tiling& batches, std::size_t batch);

}  // namespace fccd::warp
