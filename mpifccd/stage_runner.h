#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "mpifccd/link.h"

namespace fccd {

/// The thread on which one rank runs the stage, so that a slow item holds up no transfer.
class StageRunner {
public:
    /// Gets each item's result, or the text of what the stage threw, on the runner's thread.
    using Finish = std::function<void(Message)>;

    StageRunner(std::shared_ptr<Stage> stage, const BufferPool& results, Finish finish);
    /// Drops waiting items. A stage still at work is left behind, since it may never return.
    ~StageRunner();
    StageRunner(const StageRunner&) = delete;
    StageRunner& operator=(const StageRunner&) = delete;

    void add(Message item);

    /// A number that differs for each item, or empty while the stage is idle.
    [[nodiscard]] std::optional<std::uint64_t> current_item() const;

private:
    struct State;
    static void work(State& state);

    std::shared_ptr<State> state_;
    std::thread thread_;
};

}  // namespace fccd
