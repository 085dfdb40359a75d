#pragma once

#include "processing/core/team.h"
#include "tools/commands/commands.h"

namespace fccd {

/// A team of the engine's ranks, led by the sink. A request to stop ends `deal` with an error.
class EngineTeam : public Team {
public:
    /// A rank holds up to `depth` items of a `deal` at once.
    explicit EngineTeam(const Invocation& call, std::size_t depth = 2) : call_{call}, depth_{depth} {}

    [[nodiscard]] std::size_t size() const override;
    [[nodiscard]] bool leads() const override;
    [[nodiscard]] std::size_t results_in_flight() const override;

    void deal(std::string_view doing, std::size_t items, const Work& work, const Take& take) override;
    void run(std::string_view doing, const TaskGraph& graph) override;
    void together(const std::function<void()>& step) override;

    /// How many times "rank_timeout" one item may take.
    double patience = 1;

private:
    const Invocation& call_;
    std::size_t depth_;
};

}  // namespace fccd
