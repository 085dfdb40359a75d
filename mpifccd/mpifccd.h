#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "processing/core/error.h"
#include "processing/core/stage.h"

namespace fccd {

class Link;
class Mailbox;
class TaskGraph;

/// A rank died or hung. No further call on the engine will work: save what there is, and exit.
class RankLost : public Error {
public:
    using Error::Error;
};

enum class Reduction : std::uint8_t { sum, max };

/// What one `MPIFCCD::stream` runs.
struct StreamJob {
    /// The source and the slots that it fills, on the source rank only.
    Source* source = nullptr;
    BufferPool* slots = nullptr;
    /// On every rank. Shared, because the engine has to abandon a stage that hangs.
    std::shared_ptr<Stage> stage;
    /// On the sink rank only.
    Sink* sink = nullptr;

    /// Items that one rank may hold at once. Quick items need more, to cover the engine's sleeps.
    std::size_t depth = 2;
    /// The shortest of those sleeps. Each costs the stage a switch of threads, so a job whose `depth` items
    /// last far longer than this gains from a longer one.
    std::chrono::nanoseconds least_sleep{0};
    /// The longest that a rank may be silent, or spend on one item.
    std::chrono::duration<double> deadline{60};
    /// Set on any rank, this stops the source. What it has submitted is still delivered.
    const StopFlag* stop = nullptr;
};

/// How one `MPIFCCD::run` goes.
struct GraphJob {
    /// Gets the share of the work that is done, from 0 to 1, on the sink rank.
    std::function<void(double)> progress{};
    /// The longest that a rank may be silent.
    std::chrono::duration<double> deadline{60};
    /// Set on any rank, this ends the job with an error.
    const StopFlag* stop = nullptr;
};

/// Runs source ► stage ► ordered sink across the ranks of an MPI job. It knows nothing of what items hold.
///
/// Rank 0 runs the source, rank 1 the sink, and every rank the stage; a rank alone plays all three.
/// Every rank makes the same calls in the same order, from the thread that constructed the engine.
/// No call spins while it waits.
class MPIFCCD {
public:
    /// Joins the MPI job that started this process. Outside one it is a single rank, and MPI is not started.
    MPIFCCD();
    ~MPIFCCD();
    MPIFCCD(const MPIFCCD&) = delete;
    MPIFCCD& operator=(const MPIFCCD&) = delete;

    /// Whether mpiexec or a batch system started this process.
    [[nodiscard]] static bool launched();

    [[nodiscard]] int rank() const;
    [[nodiscard]] int ranks() const;
    [[nodiscard]] bool runs_source() const;
    [[nodiscard]] bool runs_sink() const;

    /// Returns once every item is with the sink. What the source or the sink threw is thrown on every rank.
    void stream(const StreamJob& job);

    /// Runs the tasks of a graph that every rank has built alike. What one throws is thrown on every rank.
    void run(const TaskGraph& graph, const GraphJob& job = {});

    /// Runs `step`. If it throws on any rank, that error is thrown on all, so that they stay in step.
    void together(const std::function<void()>& step);

    /// Combines `values` element by element. The sink rank gets the result.
    void reduce(std::span<std::uint64_t> values, Reduction reduction);

    /// Gives every rank the `values` of the sink rank.
    template <typename T>
    void broadcast(std::vector<T>& values) {
        broadcast_from(sink_rank(), values);
    }

    /// Runs `calls`, in which a reduction or a broadcast throws RankLost once it has waited for `deadline`.
    /// Elsewhere they wait for ever, as another rank may be at work.
    void within(std::chrono::duration<double> deadline, const std::function<void()>& calls);

    /// From any thread. Letters move only once this has been called.
    [[nodiscard]] Mailbox& mailbox();
    /// Moves letters until `done`. The other ranks do so in whatever call they are in.
    void carry_mail_until(const std::function<bool()>& done);

    /// Whether RankLost has been thrown.
    [[nodiscard]] bool broken() const;
    /// Ends every rank, including one that hangs. For use after RankLost.
    [[noreturn]] void abort(int exit_status);

private:
    template <typename T>
    void broadcast_from(int root, std::vector<T>& values) {
        static_assert(std::is_trivially_copyable_v<T>);
        std::size_t count = values.size();
        broadcast_bytes(root, std::as_writable_bytes(std::span{&count, 1}));
        values.resize(count);
        broadcast_bytes(root, std::as_writable_bytes(std::span{values}));
    }

    void broadcast_bytes(int root, std::span<std::byte> bytes);
    [[nodiscard]] int sink_rank() const;

    std::unique_ptr<Link> link_;
};

}  // namespace fccd
