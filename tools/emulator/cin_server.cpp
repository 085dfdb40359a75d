#include "tools/emulator/cin_server.h"

#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <mutex>
#include <utility>

#include "daemon/control/registers.h"
#include "processing/core/task_thread.h"
#include "tools/emulator/camera.h"
#include "tools/emulator/cin_model.h"

namespace fccd {
namespace {

using boost::asio::ip::udp;
using Seconds = std::chrono::duration<double>;

/// The time that one packet takes on 10 GbE.
constexpr Seconds wire_time{6.6e-6};

}  // namespace

struct CinServer::Machine {
    Settings settings;
    Endpoint control;
    boost::asio::io_context context;
    udp::socket data{context};
    udp::socket firmware{context};
    udp::socket registers{context};
    std::unique_ptr<EmulatedCamera> camera = std::make_unique<EmulatedCamera>(settings);
    Faults faults{settings.text("faults"), max_frame_packets, settings.count("seed")};

    std::mutex mutex;
    CinModel model{settings.flag("powered")};
    std::function<Geometry()> geometry;
    bool shutter_open = true;
    std::optional<Endpoint> receiver;
    std::uint64_t datagrams = 0;
    std::uint64_t serial = 0;
    std::shared_ptr<StopFlag> burst_stop = std::make_shared<StopFlag>();

    TaskThread exposures;
    std::jthread listener;

    Machine(Settings emulate, Endpoint address) : settings{std::move(emulate)}, control{address} {
        model.celsius = settings.real("temperature");
        constexpr int attempts = 50;
        for (int attempt = 0; !bind(address); ++attempt) {
            if (address.port != 0 || attempt == attempts) {
                throw InputError{"cannot take {} and the ports 2 and 3 above it. Choose another --control",
                                 address.text()};
            }
        }
        listener = std::jthread{[this](const std::stop_token& stop) { listen(stop); }};
    }

    bool bind(Endpoint address) {
        boost::system::error_code error;
        for (auto [socket, offset] : {std::pair{&registers, 0},
                                      {&firmware, reg::firmware_port_offset},
                                      {&data, reg::data_port_offset}}) {
            *socket = udp::socket{context, udp::v4()};
            socket->non_blocking(true);
            if (socket->bind({boost::asio::ip::address_v4{address.address},
                              static_cast<std::uint16_t>(address.port + offset)},
                             error)) {
                return false;
            }
            address.port = control.port = registers.local_endpoint().port();
        }
        return true;
    }

    void listen(const std::stop_token& stop) {
        std::array<std::byte, 2048> bytes{};
        while (!stop.stop_requested()) {
            std::array<pollfd, 3> waits{{{data.native_handle(), POLLIN, 0},
                                         {firmware.native_handle(), POLLIN, 0},
                                         {registers.native_handle(), POLLIN, 0}}};
            ::poll(waits.data(), waits.size(), 200);
            // The stream's port first: a trigger must not overtake the datagram that opens it.
            for (udp::socket* socket : {&data, &firmware, &registers}) {
                udp::endpoint sender;
                boost::system::error_code error;
                const std::size_t size = socket->receive_from(boost::asio::buffer(bytes), sender, 0, error);
                if (!error) {
                    take(*socket, std::span{bytes}.first(size), sender);
                }
            }
        }
        *burst_stop = true;
    }

    void take(const udp::socket& socket, std::span<std::byte> bytes, const udp::endpoint& sender) {
        const std::scoped_lock lock{mutex};
        if (&socket == &data) {
            receiver = {sender.address().to_v4().to_uint(), sender.port()};
        } else if (&socket == &firmware) {
            model.take_firmware(bytes.size());
        } else if (bytes.size() == 4 && !faults.strikes(Faults::Kind::control_loss, ++datagrams)) {
            if (const auto reply =
                    model.write(read_network<reg::Word>(bytes, 0), read_network<reg::Word>(bytes, 2))) {
                write_network(bytes, 0, (*reply)[0]);
                write_network(bytes, 2, (*reply)[1]);
                boost::system::error_code ignored;
                std::ignore =
                    registers.send_to(boost::asio::buffer(bytes.data(), bytes.size()), sender, 0, ignored);
            }
            follow_triggers();
        }
    }

    void follow_triggers() {
        const std::optional<CinModel::Triggering> triggering = model.triggering();
        const std::uint64_t wanted = triggering ? triggering->serial : 0;
        if (std::exchange(serial, wanted) == wanted) {
            return;
        }
        *std::exchange(burst_stop, std::make_shared<StopFlag>()) = true;
        if (triggering && receiver) {
            const Geometry shape = geometry ? geometry() : Geometry::parse(settings.text("geometry"));
            exposures.post([this, shape, plan = *triggering, open = shutter_open, to = *receiver,
                            stop = burst_stop] { expose(shape, plan, open, to, *stop); });
        }
    }

    void expose(const Geometry& shape, const CinModel::Triggering& plan, bool open, const Endpoint& to,
                const StopFlag& stop) {
        if (camera->format().geometry() != shape) {
            Settings reshaped = settings;
            reshaped.set("geometry", shape.text());
            camera = std::make_unique<EmulatedCamera>(reshaped);
        }
        const Seconds period = std::max(
            {Seconds{plan.period_s}, Seconds{plan.exposure_s}, wire_time * camera->format().packets()});
        const std::unique_ptr<PacketOutput> output = send_to(to);
        camera->run({plan.frames, period, Seconds{plan.exposure_s}, plan.gain_range, open}, *output, stop);
        output->finish();
    }
};

CinServer::CinServer(const Settings& settings, Endpoint control)
    : machine_{std::make_unique<Machine>(settings, control)} {}

CinServer::~CinServer() = default;

Endpoint CinServer::control_address() const {
    return machine_->control;
}

Endpoint CinServer::data_address() const {
    return {machine_->control.address,
            static_cast<std::uint16_t>(machine_->control.port + reg::data_port_offset)};
}

void CinServer::follow_geometry(std::function<Geometry()> geometry) {
    const std::scoped_lock lock{machine_->mutex};
    machine_->geometry = std::move(geometry);
}

std::vector<std::string> CinServer::violations() const {
    const std::scoped_lock lock{machine_->mutex};
    return machine_->model.violations();
}

std::uint64_t CinServer::register_changes() const {
    const std::scoped_lock lock{machine_->mutex};
    return machine_->model.changes();
}

Beamline::Readings CinServer::sensor_celsius() const {
    return {machine_->settings.real("temperature")};
}

Beamline::Readings CinServer::supply_volts() const {
    const std::scoped_lock lock{machine_->mutex};
    return machine_->model.supplies_on.value_or(machine_->settings.flag("powered")) ? Readings{4, 15, 30}
                                                                                    : Readings{0, 0, 0};
}

void CinServer::switch_supplies(bool on) {
    const std::scoped_lock lock{machine_->mutex};
    machine_->model.supplies_on = on;
}

void CinServer::shut_out_light(bool shut) {
    const std::scoped_lock lock{machine_->mutex};
    machine_->shutter_open = !shut;
}

}  // namespace fccd
