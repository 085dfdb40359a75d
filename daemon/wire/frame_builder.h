#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "daemon/wire/packet.h"
#include "processing/fastccd/counters.h"

namespace fccd {

/// Puts the packets of one frame in their places, and afterwards remembers enough to know a late copy.
///
/// In a frame of more than 256 packets a counter names two or three places. Each packet goes to the earliest
/// that its order of arrival allows. On closing, the same reasoning runs backwards from the end of the frame
/// to find the latest, and a packet for which the two differ counts as lost.
class FrameBuilder {
public:
    struct Closed {
        /// Null if no packet is usable, or if the frame never had a slot.
        Lease item;
        bool had_slot = false;
        /// The frame's length in bytes, if that was seen to differ from the format's.
        std::optional<std::size_t> wrong_length{};
        FrameHeader header{};
        std::size_t uncertain_packets = 0;
    };

    enum class Latecomer : std::uint8_t { duplicate, late, contradiction };

    explicit FrameBuilder(const FrameFormat& format);

    /// With a null `slot` the packets are let go.
    void open(std::uint64_t number, std::chrono::nanoseconds wall_time, Lease slot);
    void add(const Packet& packet, Counters& counters);
    [[nodiscard]] Closed close();

    /// Whether this holds, or last held, frame `number`.
    [[nodiscard]] bool holds(std::uint64_t number) const { return number_ == number; }
    [[nodiscard]] bool is_open() const { return open_; }
    [[nodiscard]] bool is_full() const { return arrivals_.size() == packets_; }
    [[nodiscard]] bool has_last_packet() const { return filled_[packets_ - 1]; }
    /// Whether `packet` follows directly on the one before.
    [[nodiscard]] bool expects(const Packet& packet) const { return packet.counter == (reach_ + 1) % 256; }

    /// What a packet for this frame is, now that the frame is closed.
    [[nodiscard]] Latecomer recognise(const Packet& packet) const;

private:
    using Places = std::bitset<max_frame_packets>;

    void measure_length(const Packet& packet);
    void add_inner(const Packet& packet, Counters& counters);
    void place(std::size_t position, const Packet& packet);
    void contradict(std::size_t position);
    [[nodiscard]] std::span<std::byte> payload_at(std::size_t position) const;
    [[nodiscard]] bool has_copy_at(std::size_t position, const Packet& packet) const;
    [[nodiscard]] Places ambiguous_places() const;

    FrameFormat format_;
    std::size_t packets_;
    bool counter_wraps_;

    std::optional<std::uint64_t> number_;
    bool open_ = false;
    std::chrono::nanoseconds wall_time_{};
    Lease slot_;
    Places filled_;
    Places doubted_;
    std::vector<std::size_t> arrivals_;
    /// One more than the highest place filled.
    std::size_t end_ = 0;
    std::vector<std::uint64_t> fingerprints_;

    // The length as the stream shows it, whatever the format says.
    std::int64_t reach_ = -1;
    std::optional<std::size_t> length_at_tail_;
    std::size_t packets_past_end_ = 0;
};

}  // namespace fccd
