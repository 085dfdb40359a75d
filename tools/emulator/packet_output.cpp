#include "tools/emulator/packet_output.h"

#include <netinet/in.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <optional>
#include <thread>

#include "daemon/input/capture_writer.h"
#include "processing/core/error.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using boost::asio::ip::udp;
using Clock = std::chrono::steady_clock;

/// Hands the kernel several packets at once to cut apart, which costs a third of sending them one by one.
class SocketOutput : public PacketOutput {
public:
    explicit SocketOutput(const Endpoint& destination)
        : name_{destination.text()},
          destination_{boost::asio::ip::address_v4{destination.address}, destination.port} {
        if (destination_.address().is_loopback()) {
            socket_.bind({boost::asio::ip::address_v4::loopback(), 0});
        }
        set_segment_bytes(packet_bytes);
    }

    bool advance_to(std::chrono::nanoseconds time) override {
        const auto now = Clock::now();
        start_ = start_.value_or(now);
        const auto early = *start_ + time - now;
        if (early > shortest_sleep) {
            flush();
            std::this_thread::sleep_until(now + std::min<Clock::duration>(early, longest_sleep));
        }
        return early <= longest_sleep;
    }

    void send(std::span<const std::byte> datagram) override {
        if (datagram.empty() || datagram.size() > packet_bytes) {
            flush();
            const std::size_t segment_bytes = segment_bytes_;
            set_segment_bytes(0);
            transmit(datagram);
            set_segment_bytes(segment_bytes);
            return;
        }
        batch_.append(datagram);
        // Only the last of a batch may be short.
        if (datagram.size() < packet_bytes || batch_.size() == packets_per_batch * packet_bytes) {
            flush();
        }
    }

    void finish() override { flush(); }

private:
    static constexpr std::size_t packets_per_batch = 7;
    static constexpr auto shortest_sleep = 60us;
    static constexpr auto longest_sleep = 100ms;

    void set_segment_bytes(std::size_t bytes) {
        constexpr int udp_segment = 103;  // UDP_SEGMENT, which older C libraries do not name
        const auto value = static_cast<int>(bytes);
        const bool accepted =
            ::setsockopt(socket_.native_handle(), IPPROTO_UDP, udp_segment, &value, sizeof value) == 0;
        segment_bytes_ = accepted ? bytes : 0;
    }

    void flush() {
        std::span<const std::byte> rest = batch_.bytes();
        if (segment_bytes_ > 0 && !rest.empty()) {
            boost::system::error_code refused;
            socket_.send_to(boost::asio::buffer(rest.data(), rest.size()), destination_, 0, refused);
            if (refused) {
                set_segment_bytes(
                    0);  // as on a link whose MTU is too small, where each packet must be fragmented
            } else {
                rest = {};
            }
        }
        for (; !rest.empty(); rest = rest.subspan(std::min(rest.size(), packet_bytes))) {
            transmit(rest.first(std::min(rest.size(), packet_bytes)));
        }
        batch_.clear();
    }

    void transmit(std::span<const std::byte> datagram) {
        boost::system::error_code error;
        socket_.send_to(boost::asio::buffer(datagram.data(), datagram.size()), destination_, 0, error);
        if (error) {
            throw Error{"cannot send to {}: {}", name_, error.message()};
        }
    }

    std::string name_;
    udp::endpoint destination_;
    boost::asio::io_context context_;
    udp::socket socket_{context_, udp::v4()};
    std::size_t segment_bytes_ = 0;
    Buffer batch_;
    std::optional<Clock::time_point> start_;
};

class FileOutput : public PacketOutput {
public:
    FileOutput(const std::filesystem::path& path, bool overwrite) : output_{path, overwrite} {}

    bool advance_to(std::chrono::nanoseconds time) override {
        time_ = time;
        return true;
    }

    void send(std::span<const std::byte> datagram) override {
        writer_.write({datagram, {INADDR_LOOPBACK, camera_data_port}, start_ + time_, time_});
    }

    void finish() override {
        writer_.flush();
        output_.finish();
    }

private:
    OutputFile output_;
    CaptureWriter writer_{output_, {INADDR_LOOPBACK, host_data_port}};
    std::chrono::nanoseconds start_ = std::chrono::system_clock::now().time_since_epoch();
    std::chrono::nanoseconds time_{};
};

}  // namespace

std::unique_ptr<PacketOutput> send_to(const Endpoint& destination) {
    return std::make_unique<SocketOutput>(destination);
}

std::unique_ptr<PacketOutput> write_to(const std::filesystem::path& capture, bool overwrite) {
    return std::make_unique<FileOutput>(capture, overwrite);
}

}  // namespace fccd
