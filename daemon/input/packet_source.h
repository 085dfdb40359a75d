#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "daemon/wire/packet.h"
#include "processing/core/error.h"
#include "processing/fastccd/counters.h"

namespace fccd {

/// A capture cannot be read beyond this point. What came before is sound.
class DamagedCapture : public InputError {
public:
    using InputError::InputError;
};

/// Where datagrams come from: the only difference between a live run and a replay.
class PacketSource {
public:
    using Handler = std::function<void(const Datagram&)>;

    virtual ~PacketSource() = default;

    /// Called at the start of each job, on the thread that will read.
    virtual void start() {}

    /// Hands over the next few datagrams, or returns within a twentieth of a second. False at the end.
    virtual bool read(const Handler& handler) = 0;

    /// For a live source: the time, on the clock of `Datagram::time`, up to which all has been handed over.
    [[nodiscard]] virtual std::optional<std::chrono::nanoseconds> now() const { return std::nullopt; }

    /// Losses that only the source can see.
    [[nodiscard]] virtual Counters counters() const = 0;
    /// The file or the address.
    [[nodiscard]] virtual std::string name() const = 0;
};

}  // namespace fccd
