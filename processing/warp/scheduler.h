#pragma once

#include "processing/warp/budget.h"

namespace fccd::warp {

/// An order in which to read input tiles and fill output tiles. All give the same pixels.
///
/// The work comes in rounds, each of which must end on every rank before the next starts. Any rank may take
/// any item of a round. Each rank has its own scheduler, and the job must outlive it.
class Scheduler {
public:
    virtual ~Scheduler() = default;

    [[nodiscard]] virtual std::size_t rounds() const { return 1; }
    [[nodiscard]] virtual std::size_t items(std::size_t round) const = 0;
    /// Appends the output tiles that the item completes, for the PyramidWriter.
    virtual void process(std::size_t round, std::size_t item, Buffer& result) = 0;

    /// The output tiles in one item.
    Tiling batches;
    /// What this rank has written to its logs.
    std::uint64_t logged_bytes = 0;
};

/// ODM: maps a batch of output tiles, and then reads each input tile that it needs, once.
[[nodiscard]] std::unique_ptr<Scheduler> on_demand_scheduler(Job& job, const Budget& budget);

/// ATSP: cuts each output tile into runs whose input tiles fit the cache, and orders them to share the most.
[[nodiscard]] std::unique_ptr<Scheduler> salesman_scheduler(Job& job, const Budget& budget);

struct LogPlace {
    /// Empty at the start, and seen by every rank.
    std::filesystem::path folder;
    std::size_t rank;
    std::size_t ranks;
};

/// SM: logs all requests by input tile, serves them into logs by output tile, and replays those. It reads no
/// input tile more than twice, whatever the warp and the memory.
[[nodiscard]] std::unique_ptr<Scheduler> logging_scheduler(Job& job, const Budget& budget,
                                                           const LogPlace& place);

}  // namespace fccd::warp
