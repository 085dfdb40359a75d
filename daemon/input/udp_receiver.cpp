#include "daemon/input/udp_receiver.h"

#include <linux/sock_diag.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <thread>

#include "processing/core/log.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using boost::asio::ip::udp;

/// Few enough that a batch is still in the cache when the assembler copies it.
constexpr std::size_t batch_packets = 32;
/// Room for any jumbo frame, so that a recording keeps oversized packets whole.
constexpr std::size_t slot_bytes = 9216;
/// The kernel doubles the size asked for, and charges about twice its length for a packet.
constexpr double socket_bytes_per_packet = 8320;
constexpr double paper_packets_per_s = 22'600;
constexpr double line_packets_per_s = 151'000;

udp::endpoint to_asio(const Endpoint& endpoint) {
    return {boost::asio::ip::address_v4{endpoint.address}, endpoint.port};
}

std::optional<std::chrono::nanoseconds> arrival_time(msghdr& header) {
    const cmsghdr* control = CMSG_FIRSTHDR(&header);
    if (control == nullptr || control->cmsg_type != SCM_TIMESTAMPNS) {
        return std::nullopt;
    }
    timespec time{};
    std::memcpy(&time, CMSG_DATA(control), sizeof time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace

struct UdpReceiver::Socket {
    struct Slot {
        alignas(Buffer::alignment) std::array<std::byte, slot_bytes> bytes;
        alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(timespec))> control;
        sockaddr_in sender;
        iovec vector;
    };

    boost::asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
    udp::socket socket{context, udp::v4()};
    bool waiting = false;
    std::array<Slot, batch_packets> slots{};
    std::array<mmsghdr, batch_packets> headers{};

    bool set_option(int option, int value) {
        return ::setsockopt(socket.native_handle(), SOL_SOCKET, option, &value, sizeof value) == 0;
    }

    void wait_until_readable(std::chrono::milliseconds longest) {
        if (!std::exchange(waiting, true)) {
            socket.async_wait(udp::socket::wait_read, [this](auto /*error*/) { waiting = false; });
        }
        context.restart();
        context.run_one_for(longest);
    }

    std::size_t receive() {
        for (std::size_t i = 0; i < batch_packets; ++i) {
            Slot& slot = slots.at(i);
            slot.vector = {slot.bytes.data(), slot.bytes.size()};
            headers.at(i).msg_hdr = {&slot.sender,
                                     sizeof slot.sender,
                                     &slot.vector,
                                     1,
                                     slot.control.data(),
                                     slot.control.size(),
                                     0};
        }
        const int count =
            ::recvmmsg(socket.native_handle(), headers.data(), batch_packets, MSG_DONTWAIT, nullptr);
        if (count < 0 && errno != EAGAIN && errno != EINTR) {
            throw Error{"cannot read from the network: {}", errno_text()};
        }
        return static_cast<std::size_t>(std::max(count, 0));
    }
};

ReceiverOptions ReceiverOptions::from(const Settings& settings) {
    ReceiverOptions options{.listen = Endpoint::parse(settings.text("listen"), "--listen"),
                            .socket_bytes = static_cast<std::size_t>(settings.real("socket_mib") * mebibyte)};
    options.announces = settings.command() != "serve";  // which says so once, not for each run
    if (!settings.text("camera").empty()) {
        options.camera = Endpoint::parse(settings.text("camera"), "--camera", camera_data_port);
    }
    return options;
}

UdpReceiver::UdpReceiver(const ReceiverOptions& options)
    : options_{options}, socket_{std::make_unique<Socket>()} {
    // Only a privileged process may pass the system's limit. The plain request is clipped to it silently.
    if (const auto bytes = static_cast<int>(options.socket_bytes);
        !socket_->set_option(SO_RCVBUFFORCE, bytes)) {
        socket_->set_option(SO_RCVBUF, bytes);
    }
    socket_->set_option(SO_TIMESTAMPNS, 1);
    try {
        socket_->socket.bind(to_asio(options.listen));
    } catch (const boost::system::system_error& error) {
        throw InputError{"cannot receive on {}: {}. {}", options.listen.text(), error.code().message(),
                         error.code() == boost::asio::error::address_in_use
                             ? "Stop the program that has this port, or choose another with --listen"
                             : "Give --listen an address of this host, as 'ip address' shows them"};
    }
    // Letting packets gather saves a wake-up for each, but may use only a little of the socket's room.
    const std::chrono::duration<double> room{static_cast<double>(socket_bytes()) / socket_bytes_per_packet /
                                             line_packets_per_s};
    nap_ = room > 2ms ? 200us : 0us;
}

UdpReceiver::~UdpReceiver() = default;

void UdpReceiver::start() {
    const Priority priority = raise_thread_priority();
    const auto set_up_ended = std::chrono::steady_clock::now().time_since_epoch();
    while (receive_batch([](const Datagram&) {}) == batch_packets && now_ < set_up_ended) {
    }
    drops_before_start_ = kernel_drops();
    if (options_.camera) {
        boost::system::error_code error;
        socket_->socket.send_to(boost::asio::buffer(std::string_view{"fccd open"}), to_asio(*options_.camera),
                                0, error);
        if (error) {
            throw InputError{
                "cannot reach the camera at {} from {}: {}. Give --listen this host's address on the "
                "camera's network",
                options_.camera->text(), name(), error.message()};
        }
    }
    last_batch_ = 0;
    if (options_.announces) {
        log::info("listening on {} (socket buffer {:.4g} MiB, {} priority)", name(),
                  static_cast<double>(socket_bytes()) / mebibyte, name_of(priority));
    }
}

bool UdpReceiver::read(const Handler& handler) {
    if (last_batch_ == 0) {
        socket_->wait_until_readable(50ms);
    } else if (last_batch_ < batch_packets) {
        std::this_thread::sleep_for(nap_);
    }
    last_batch_ = receive_batch(handler);
    return true;
}

std::size_t UdpReceiver::receive_batch(const Handler& handler) {
    // The clocks are read first: a pause after this point must not pass for silence.
    const auto steady_now = std::chrono::steady_clock::now().time_since_epoch();
    const auto wall_now = std::chrono::system_clock::now().time_since_epoch();
    const std::size_t count = socket_->receive();
    for (std::size_t i = 0; i < count; ++i) {
        const Socket::Slot& slot = socket_->slots.at(i);
        mmsghdr& header = socket_->headers.at(i);
        const auto wall_time = arrival_time(header.msg_hdr).value_or(wall_now);
        // The kernel stamps by the wall clock. The clamp contains a step of that clock.
        now_ = std::clamp(steady_now - (wall_now - wall_time), now_, steady_now);
        // A datagram that was cut to the slot's size is still longer than any packet, and is counted so.
        handler({std::span{slot.bytes}.first(header.msg_len),
                 {ntohl(slot.sender.sin_addr.s_addr), ntohs(slot.sender.sin_port)},
                 wall_time,
                 now_});
    }
    if (count < batch_packets) {
        now_ = steady_now;
    }
    return count;
}

Counters UdpReceiver::counters() const {
    return {.packets_dropped_by_kernel = kernel_drops() - drops_before_start_};
}

/// SO_RXQ_OVFL gives the same count, but only with the next packet, so it misses drops at the end of a run.
std::uint32_t UdpReceiver::kernel_drops() const {
    std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
    socklen_t size = sizeof memory;
    ::getsockopt(socket_->socket.native_handle(), SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
    return memory[SK_MEMINFO_DROPS];
}

Endpoint UdpReceiver::address() const {
    return {options_.listen.address, socket_->socket.local_endpoint().port()};
}

std::size_t UdpReceiver::socket_bytes() const {
    udp::socket::receive_buffer_size size;  // Asio undoes the kernel's doubling
    socket_->socket.get_option(size);
    return static_cast<std::size_t>(size.value());
}

std::string UdpReceiver::socket_shortfall() const {
    if (socket_bytes() >= options_.socket_bytes) {
        return {};
    }
    const auto granted = static_cast<double>(socket_bytes());
    const double packet_ms = 1000 * granted / socket_bytes_per_packet;
    return std::format(
        "the socket buffer is {:.4g} MiB, not the {:.4g} MiB requested, so a pause of {:.1f} ms loses "
        "packets at 100 "
        "full frames/s, and one of {:.1f} ms at line rate. Raise it with: sudo sysctl net.core.rmem_max={}",
        granted / mebibyte, static_cast<double>(options_.socket_bytes) / mebibyte,
        packet_ms / paper_packets_per_s, packet_ms / line_packets_per_s, options_.socket_bytes);
}

std::unique_ptr<UdpReceiver> open_receiver(const ReceiverOptions& options) {
    auto receiver = std::make_unique<UdpReceiver>(options);
    if (const std::string shortfall = receiver->socket_shortfall(); !shortfall.empty()) {
        log::warning("{}", shortfall);
    }
    return receiver;
}

Priority raise_thread_priority() {
    const sched_param parameters{.sched_priority = 10};
    if (::pthread_setschedparam(::pthread_self(), SCHED_FIFO, &parameters) == 0) {
        return Priority::real_time;
    }
    return ::setpriority(PRIO_PROCESS, 0, -10) == 0 ? Priority::raised
                                                    : Priority::normal;  // on Linux, this thread's
}

std::string_view name_of(Priority priority) {
    return std::array{"normal", "raised", "real-time"}.at(static_cast<std::size_t>(priority));
}

}  // namespace fccd
