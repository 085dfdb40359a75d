#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "processing/core/spill_file.h"
#include "processing/core/stage.h"
#include "processing/core/task_graph.h"

namespace fccd {

/// One rank's part in a task graph. It knows nothing of how letters travel.
///
/// Tasks whose inputs are there come first, the furthest along first, as they free memory. Only then does a
/// source task start, and only if no other rank lags far behind in its own. That bounds what is under way.
class GraphRunner {
public:
    /// A letter is an address and a value, or else the number of its sender's next source task. Those to one
    /// rank must keep their order.
    using Send = std::function<void(std::size_t rank, std::shared_ptr<const Buffer> letter)>;

    GraphRunner(const TaskGraph& graph, std::size_t rank, TaskGraph::Ranks ranks, Send send);

    /// Returns when this rank's tasks are done, or once `abandon` is called. Throws Error if `stop` is set.
    void run(const std::function<void(double)>& progress, const StopFlag* stop);

    // From another thread.
    void receive(std::size_t rank, std::span<const std::byte> letter);
    void abandon();

private:
    struct Task {
        std::size_t layer;
        std::size_t index;

        /// The most urgent first.
        auto operator<=>(const Task& other) const {
            return std::tie(other.layer, index) <=> std::tie(layer, other.index);
        }
    };

    struct Address {
        Task reader;
        std::size_t input;
        std::size_t from;
    };

    struct Arrival {
        std::size_t input;
        std::size_t from;
        /// Null while it is in the spill file.
        TaskGraph::Value value;
        SpillFile::Place place;
    };

    struct Waiting {
        std::size_t missing;
        std::vector<Arrival> arrivals{};
    };

    struct Start {
        Task task;
        std::vector<TaskGraph::Argument> arguments;
    };

    /// Waits for one. Empty if the job is abandoned.
    [[nodiscard]] std::optional<Start> next_task();
    [[nodiscard]] Start take_ready();
    /// The source task with this number, counting through all layers of sources.
    [[nodiscard]] std::optional<Task> source_at(std::size_t number) const;
    /// The first of `rank` from that number on.
    [[nodiscard]] std::size_t first_source(std::size_t rank, std::size_t number) const;
    void pass_on(Task task, const TaskGraph::Value& value);
    void deliver(const Address& address, TaskGraph::Value value);
    [[nodiscard]] std::size_t rank_of(Task task) const;

    const TaskGraph& graph_;
    std::size_t rank_;
    TaskGraph::Ranks ranks_;
    Send send_;
    std::size_t lead_allowed_ = 0;
    BufferPool letters_;

    std::mutex mutex_;
    std::condition_variable changed_;
    bool abandoned_ = false;
    /// The number of each rank's next source task.
    std::vector<std::size_t> next_source_;
    std::map<Task, Waiting> waiting_;
    std::set<Task> ready_;
    std::size_t held_bytes_ = 0;
    std::optional<SpillFile> spill_;
    Buffer spilling_;
};

}  // namespace fccd
