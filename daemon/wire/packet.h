#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>

#include "daemon/wire/endpoint.h"
#include "processing/fastccd/frame.h"

namespace fccd {

inline constexpr std::uint16_t camera_data_port = 49203;
inline constexpr std::uint16_t host_data_port = 49201;
inline constexpr std::size_t packet_header_bytes = 8;
inline constexpr std::size_t packet_bytes = packet_header_bytes + packet_payload_bytes;
inline constexpr auto frame_tail = std::bit_cast<std::array<std::byte, tail_bytes>>(
    std::array<std::uint8_t, tail_bytes>{0xF0, 0xF1, 0xF2, 0xDE, 0xAD, 0xF0, 0x0D, 0x01});

/// Reads a big-endian number.
template <typename T>
[[nodiscard]] T read_network(std::span<const std::byte> bytes, std::size_t offset) {
    return std::byteswap(from_bytes<T>(bytes.subspan(offset)));
}

template <typename T>
void write_network(std::span<std::byte> bytes, std::size_t offset, T value) {
    std::ranges::copy(bytes_of(std::byteswap(value)), bytes.subspan(offset).begin());
}

/// Anything that arrived over UDP.
struct Datagram {
    std::span<const std::byte> bytes;
    Endpoint sender;
    /// When it arrived, since 1970.
    std::chrono::nanoseconds wall_time;
    /// The same on a clock that does not step, for measuring intervals.
    std::chrono::nanoseconds time;
};

/// A datagram that has the camera's header.
struct Packet {
    /// Counts the packets of a frame, modulo 256.
    std::uint8_t counter;
    std::uint16_t wire_number;
    std::span<const std::byte> payload;

    [[nodiscard]] static std::optional<Packet> parse(std::span<const std::byte> datagram);
    [[nodiscard]] bool ends_in_tail() const;
};

void write_packet_header(std::span<std::byte> datagram, std::uint8_t counter, std::uint16_t wire_number);

/// Whether this is one of the short packets that the camera sends after its data. A frame's own last
/// packet can look the same.
[[nodiscard]] bool looks_like_trailer(std::span<const std::byte> datagram);

/// How frames of one geometry are cut into packets. The stream itself does not say.
class FrameFormat {
public:
    /// The camera's timing file may make frames longer or shorter by `extra_bytes`.
    explicit FrameFormat(const Geometry& geometry, std::int64_t extra_bytes = 0);

    [[nodiscard]] const Geometry& geometry() const { return geometry_; }
    /// All payloads together.
    [[nodiscard]] std::size_t frame_bytes() const { return frame_bytes_; }
    [[nodiscard]] std::size_t packets() const {
        return (frame_bytes_ + packet_payload_bytes - 1) / packet_payload_bytes;
    }
    [[nodiscard]] std::size_t payload_bytes(std::size_t position) const {
        return std::min(packet_payload_bytes, frame_bytes_ - position * packet_payload_bytes);
    }
    /// Where the geometry's pixel words end among the payloads.
    [[nodiscard]] std::size_t pixels_end() const {
        return flush_bytes + geometry_.pixels() * sizeof(std::uint16_t);
    }
    /// The size of the item that carries one frame through the engine.
    [[nodiscard]] std::size_t item_bytes() const {
        return sizeof(FrameHeader) + std::max(frame_bytes_, pixels_end());
    }

    [[nodiscard]] bool is_last(const Packet& packet) const;

    /// Tells the user of frames that are `seen_bytes` long instead, and which geometries would fit those.
    [[nodiscard]] std::string describe_mismatch(std::size_t seen_bytes) const;

private:
    Geometry geometry_;
    std::size_t frame_bytes_;
};

}  // namespace fccd
