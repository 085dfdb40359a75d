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

    struct Burst {
        /// 0 means until stopped.
        std::uint64_t frames;
        std::chrono::duration<double> period;
        /// Before the first frame.
        std::chrono::duration<double> delay{};
        /// The gain range to force. With 0 the setting "gain" decides.
        std::size_t range = 0;
        bool shutter_open = true;
    };

    /// Returns the number of frames exposed. Frame numbers and the scene go on from the last burst.
    std::uint64_t run(const Burst& burst, PacketOutput& output, const StopFlag& stop);

    [[nodiscard]] const FrameFormat& format() const { return format_; }
    [[nodiscard]] std::uint64_t packets_sent() const { return packets_sent_; }

private:
    void send_frame(std::uint64_t frame, std::chrono::duration<double> start, PacketOutput& output);
    void fill_payload(std::uint64_t frame, std::size_t position, std::span<std::byte> payload);
    void render(std::uint64_t frame, std::size_t position, std::span<std::byte> payload);
    void send_with_faults(std::uint64_t frame, std::size_t position, PacketOutput& output);
    [[nodiscard]] std::size_t range_of(std::uint64_t frame) const;
    void send_junk(PacketOutput& output);
    void send(std::span<const std::byte> datagram, PacketOutput& output);

    FrameFormat format_;
    Sensor sensor_;
    std::unique_ptr<Scene> scene_;
    Faults faults_;
    std::string gain_;
    /// Tells one scene's read-out noise from another's on the same sensor.
    std::uint64_t noise_key_;

    Burst burst_{};
    std::uint64_t next_frame_ = 0;
    /// Frames for which the shutter was closed, and the scene stood still.
    std::uint64_t unlit_frames_ = 0;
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
