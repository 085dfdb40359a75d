#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "processing/core/buffer.h"

namespace fccd {

/// Messages between threads of different ranks, beside whatever job the engine runs. They move while the
/// engine's own thread is in one of its calls, and those from one rank keep their order. Nothing bounds them,
/// so a sender of many must wait for answers. Thread-safe.
class Mailbox {
public:
    struct Letter {
        /// The receiver of an outgoing one, the sender of an incoming one.
        int peer;
        /// From 0 to 32767.
        int subject;
        std::shared_ptr<const Buffer> content;
    };

    void send(Letter letter);
    /// Empty if none comes in that time. Throws Error once a rank is lost.
    [[nodiscard]] std::optional<Letter> receive(std::chrono::milliseconds patience);

    // For the engine.
    [[nodiscard]] std::deque<Letter> take_outgoing();
    void deliver(Letter letter);
    void break_off();

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Letter> outgoing_;
    std::deque<Letter> incoming_;
    bool broken_ = false;
};

}  // namespace fccd
