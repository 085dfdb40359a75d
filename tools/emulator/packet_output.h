#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <span>

#include "daemon/wire/endpoint.h"

namespace fccd {

/// Where the emulator's datagrams go.
class PacketOutput {
public:
    virtual ~PacketOutput() = default;

    /// Moves on towards `time` after the start, and returns whether it is there. A socket waits, but for at
    /// most a tenth of a second; a file only takes note.
    virtual bool advance_to(std::chrono::nanoseconds time) = 0;
    virtual void send(std::span<const std::byte> datagram) = 0;
    virtual void finish() = 0;
};

[[nodiscard]] std::unique_ptr<PacketOutput> send_to(const Endpoint& destination);
[[nodiscard]] std::unique_ptr<PacketOutput> write_to(const std::filesystem::path& capture, bool overwrite);

}  // namespace fccd
