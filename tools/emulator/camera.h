#pragma once

#include "daemon/wire/packet.h"
#include "processing/core/stage.h"
#include "tools/emulator/faults.h"
#include "tools/emulator/packet_output.h"
#include "tools/emulator/scenes.h"

namespace fccd {

/// The camera's data plane: exposes a scene, and sends each frame as packets spread over its readout time.
class EmulatedCamera {
public:
    /// Takes the settings of `fccd emulate`.
    explicit EmulatedCamera(const Settings& settings);

    /// Returns the number of frames exposed.
    std::uint64_t run(PacketOutput& output, const StopFlag& stop);

    [[nodiscard]] std::uint64_t packets_sent() const { return packets_sent_; }

private:
    void send_frame(std::uint64_t frame, std::chrono::duration<double> start, PacketOutput& output);
    void fill_payload(std::uint64_t frame, std::size_t position, std::span<std::byte> payload);
    void render(std::uint64_t frame, std::size_t position, std::span<std::byte> payload);
    void send_with_faults(std::uint64_t frame, std::size_t position, PacketOutput& output);
    void send_junk(PacketOutput& output);
    void send(std::span<const std::byte> datagram, PacketOutput& output);

    FrameFormat format_;
    Sensor sensor_;
    std::unique_ptr<Scene> scene_;
    Faults faults_;
    std::uint64_t frames_;
    std::chrono::duration<double> period_;
    std::string gain_;
    /// Tells one scene's read-out noise from another's on the same sensor.
    std::uint64_t noise_key_;

    std::uint16_t wire_number_;
    float pedestal_shift_ = 0;
    std::uint64_t packets_sent_ = 0;
    /// The payloads of a scene that loops.
    Buffer prepared_;
    std::vector<float> charge_;
    Buffer packet_;
    /// A packet that waits for the next one to overtake it.
    Buffer overtaken_;
};

}  // namespace fccd
