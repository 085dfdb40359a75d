#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "processing/core/buffer.h"
#include "processing/core/error.h"

namespace fccd {

/// Set, perhaps by a signal handler, to ask for an orderly end.
using StopFlag = std::atomic<bool>;

// The three parts of every job: a source makes items, a stage turns each into a result, and a sink takes
// the results in the order of their items. Each part runs on a thread of its own.

/// A source's way into the engine. Dropping a lease without submitting it frees the slot.
class Feed {
public:
    virtual ~Feed() = default;

    /// Waits for a free slot, as a source that reads files should.
    [[nodiscard]] virtual Lease acquire() = 0;
    /// Null if no slot is free, for a live source that cannot wait.
    [[nodiscard]] virtual Lease try_acquire() = 0;
    virtual void submit(Lease item) = 0;

    /// Sends the source's status to the sink, past any queued items.
    virtual void report(std::span<const std::byte> status) = 0;

    /// The share of slots in use, from 0 to 1.
    [[nodiscard]] virtual double fill() const = 0;
    [[nodiscard]] virtual bool stop_requested() const = 0;
};

class Source {
public:
    virtual ~Source() = default;

    /// Returns at the end of the input, or soon after a stop is requested. If it throws, the items
    /// submitted so far still reach the sink.
    virtual void run(Feed& feed) = 0;
};

class Stage {
public:
    virtual ~Stage() = default;

    /// `result` starts empty, and `item` may be used as scratch. Each rank has its own instance and sees
    /// an arbitrary subset of the items, so a result must depend on its item alone.
    virtual void process(std::span<std::byte> item, Buffer& result) = 0;
};

class Sink {
public:
    virtual ~Sink() = default;

    /// May block, which holds back the source. Throwing ends the job.
    virtual void consume(std::span<const std::byte> result) = 0;

    /// Takes the place of `consume` for an item whose stage threw.
    virtual void failed(std::uint64_t item, std::string_view reason) {
        throw Error{"item {} failed: {}", item, reason};
    }

    /// Called about ten times a second while no result is ready.
    virtual void idle() {}

    /// Receives `Feed::report`, from another thread than the calls above. Must not block.
    virtual void report(std::span<const std::byte> /*status*/) {}
};

}  // namespace fccd
