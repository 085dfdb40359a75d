#include "daemon/control/register_link.h"

#include <poll.h>
#include <sys/prctl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <thread>

#include "daemon/wire/packet.h"
#include "processing/core/error.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using boost::asio::ip::udp;

constexpr int read_attempts = 10;
constexpr int write_attempts = 5;
constexpr auto reply_timeout = 200ms;
/// The camera takes no datagram sooner than this after another.
constexpr auto least_spacing = 100us;

}  // namespace

struct RegisterLink::Socket {
    boost::asio::io_context context;
    udp::socket socket{context, udp::v4()};
    udp::endpoint registers;
    std::chrono::steady_clock::time_point next_send;

    void send(boost::asio::const_buffer datagram, const udp::endpoint& to) {
        // By default a sleep may overrun by half of this spacing, forty times for each acquisition.
        [[maybe_unused]] thread_local const int precise = ::prctl(PR_SET_TIMERSLACK, 1000);
        std::this_thread::sleep_until(next_send);
        boost::system::error_code error;
        socket.send_to(datagram, to, 0, error);
        if (error) {
            throw Error{"cannot reach the camera at {}: {}", to.address().to_string(), error.message()};
        }
        next_send = std::chrono::steady_clock::now() + least_spacing;
    }

    /// The next datagram if it is a reply of the camera's, as address and value.
    std::optional<std::pair<reg::Word, reg::Word>> receive() {
        std::array<std::byte, 8> bytes{};
        udp::endpoint sender;
        boost::system::error_code error;
        if (socket.receive_from(boost::asio::buffer(bytes), sender, 0, error) != 4 ||
            sender.address() != registers.address()) {
            return std::nullopt;
        }
        return std::pair{read_network<reg::Word>(bytes, 0), read_network<reg::Word>(bytes, 2)};
    }

    bool readable_by(std::chrono::steady_clock::time_point deadline) {
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
        pollfd wait{socket.native_handle(), POLLIN, 0};
        return left >= 0ms && ::poll(&wait, 1, static_cast<int>(left.count())) > 0;
    }
};

RegisterLink::RegisterLink(const Endpoint& camera) : camera_{camera}, socket_{std::make_unique<Socket>()} {
    socket_->registers = {boost::asio::ip::address_v4{camera.address}, camera.port};
    socket_->socket.non_blocking(true);
    if (camera.is_loopback()) {
        socket_->socket.bind({boost::asio::ip::address_v4::loopback(), 0});
    }
}

RegisterLink::~RegisterLink() = default;

reg::Word RegisterLink::read(reg::Word wanted) {
    for (int attempt = 0; attempt < read_attempts; ++attempt) {
        while (socket_->receive() || socket_->socket.available() > 0) {
            // A late reply to an earlier read would give an old value.
        }
        send(reg::to_read, wanted);
        send(reg::command, reg::command_read);
        if (socket_->readable_by(std::chrono::steady_clock::now() + reply_timeout)) {
            if (const auto reply = socket_->receive(); reply && reply->first == wanted) {
                socket_->next_send = {};  // the reply shows that the camera is ready for more
                return reply->second;
            }
        }
    }
    throw Error{
        "the camera at {} does not answer. Check its power and the control network, and that no other "
        "program "
        "is using it",
        camera_.text()};
}

void RegisterLink::write(reg::Word address, reg::Word value) {
    reg::Word found = 0;
    for (int attempt = 0; attempt < write_attempts; ++attempt) {
        send(address, value);
        found = read(address);
        if (found == value) {
            return;
        }
    }
    throw Error{
        "the camera's register {:04X} stays {:04X}, after {} writes of {:04X}. Check that its firmware is "
        "loaded",
        address, found, write_attempts, value};
}

void RegisterLink::send(reg::Word address, reg::Word value) {
    std::array<std::byte, 4> datagram{};
    write_network(datagram, 0, address);
    write_network(datagram, 2, value);
    socket_->send(boost::asio::buffer(datagram), socket_->registers);
}

void RegisterLink::send_firmware(std::string_view piece) {
    socket_->send(
        boost::asio::buffer(piece),
        {socket_->registers.address(), static_cast<std::uint16_t>(camera_.port + reg::firmware_port_offset)});
    socket_->next_send += least_spacing;  // the FPGA takes firmware at half that pace
}

}  // namespace fccd
