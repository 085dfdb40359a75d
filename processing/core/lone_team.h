#pragma once

#include "processing/core/stage.h"
#include "processing/core/team.h"

namespace fccd {

/// A team of the calling thread alone, for work outside the engine.
class LoneTeam : public Team {
public:
    /// Setting `stop` ends a call with an error.
    explicit LoneTeam(const StopFlag* stop = nullptr) : stop_{stop} {}

    [[nodiscard]] std::size_t size() const override { return 1; }
    [[nodiscard]] bool leads() const override { return true; }
    [[nodiscard]] std::size_t results_in_flight() const override { return 1; }

    void deal(std::string_view doing, std::size_t items, const Work& work, const Take& take) override;
    void run(std::string_view doing, const TaskGraph& graph) override;
    void together(const std::function<void()>& step) override { step(); }

private:
    const StopFlag* stop_;
};

}  // namespace fccd
