#pragma once

#include <memory>

#include "daemon/input/packet_source.h"
#include "processing/core/settings.h"

namespace fccd {

struct ReceiverOptions {
    Endpoint listen;
    /// If set, it is sent the datagram that opens its stream.
    std::optional<Endpoint> camera{};
    std::size_t socket_bytes = 0;
    /// Whether `start` prints `listening`.
    bool announces = true;

    [[nodiscard]] static ReceiverOptions from(const Settings& settings);
};

/// Reads a UDP socket in batches.
class UdpReceiver : public PacketSource {
public:
    /// Binds the address, which no other program may then share.
    explicit UdpReceiver(const ReceiverOptions& options);
    ~UdpReceiver() override;
    UdpReceiver(const UdpReceiver&) = delete;
    UdpReceiver& operator=(const UdpReceiver&) = delete;

    /// Raises this thread's priority, and drops what arrived before.
    void start() override;
    bool read(const Handler& handler) override;
    [[nodiscard]] std::optional<std::chrono::nanoseconds> now() const override { return now_; }
    [[nodiscard]] Counters counters() const override;
    [[nodiscard]] std::string name() const override { return address().text(); }

    [[nodiscard]] Endpoint address() const;
    /// What the kernel granted, in the units of the request.
    [[nodiscard]] std::size_t socket_bytes() const;
    /// If that is less than was asked for, what it means and how to cure it. Otherwise empty.
    [[nodiscard]] std::string socket_shortfall() const;

private:
    struct Socket;

    std::size_t receive_batch(const Handler& handler);
    [[nodiscard]] std::uint32_t kernel_drops() const;

    ReceiverOptions options_;
    std::unique_ptr<Socket> socket_;
    std::chrono::nanoseconds now_{};
    std::chrono::nanoseconds nap_{};
    std::size_t last_batch_ = 0;
    std::uint32_t drops_before_start_ = 0;
};

/// A receiver for taking data, with a warning if its socket buffer is smaller than was asked for.
[[nodiscard]] std::unique_ptr<UdpReceiver> open_receiver(const ReceiverOptions& options);

enum class Priority : std::uint8_t { normal, raised, real_time };

/// Raises the calling thread's priority as far as is allowed.
Priority raise_thread_priority();
[[nodiscard]] std::string_view name_of(Priority priority);

}  // namespace fccd
