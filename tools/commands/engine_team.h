#pragma once

#include "processing/core/team.h"
#include "tools/commands/commands.h"

namespace fccd {

/// A team of the engine's ranks, led by the sink. A request to stop ends `deal` with an error.
class EngineTeam : public Team {
public:
    explicit EngineTeam(const Invocation& call) : call_{call} {}

    [[nodiscard]] std::size_t size() const override;
    [[nodiscard]] bool leads() const override;
    [[nodiscard]] std::size_t results_in_flight() const override;

    void deal(std::string_view doing, std::size_t items, const Work& work, const Take& take) override;
    void run(std::string_view doing, const TaskGraph& graph) override;
    void together(const std::function<void()>& step) override;

private:
    const Invocation& call_;
};

}  // namespace fccd
