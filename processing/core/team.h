#pragma once

#include <functional>
#include <string_view>

#include "processing/core/buffer.h"

namespace fccd {

class TaskGraph;

/// The ranks that share a job. All make the same calls in the same order, and what one throws in a call is
/// thrown by all.
class Team {
public:
    using Work = std::function<void(std::size_t item, Buffer& result)>;
    using Take = std::function<void(std::span<const std::byte> result)>;

    virtual ~Team() = default;

    [[nodiscard]] virtual std::size_t size() const = 0;
    /// True on the one rank that takes results and speaks to the user.
    [[nodiscard]] virtual bool leads() const = 0;
    /// How many results of `deal` one rank may hold at once.
    [[nodiscard]] virtual std::size_t results_in_flight() const = 0;

    /// Has some rank do each of the items, and the leader take the results in order. `doing` is shown with
    /// the progress, unless it is empty.
    virtual void deal(std::string_view doing, std::size_t items, const Work& work, const Take& take) = 0;
    /// Runs the tasks, and has the leader take what the graph gathers.
    virtual void run(std::string_view doing, const TaskGraph& graph) = 0;
    /// For a step that may fail on some ranks only.
    virtual void together(const std::function<void()>& step) = 0;
};

/// Gives every rank the leader's bytes.
void share(Team& team, std::vector<std::byte>& bytes);
/// Gives every rank the sums, or else the maxima.
void combine(Team& team, std::span<std::uint64_t> values, bool sum);

}  // namespace fccd
