#include "daemon/wire/packet.h"

#include <utility>

#include "processing/core/error.h"

namespace fccd {
namespace {

constexpr std::array magic{std::byte{0xF0}, std::byte{0xF1}, std::byte{0xF2}, std::byte{0xF3},
                           std::byte{0xF4}};
constexpr std::size_t magic_offset = 1;
constexpr std::size_t number_offset = 6;

}  // namespace

std::optional<Packet> Packet::parse(std::span<const std::byte> datagram) {
    if (datagram.size() <= packet_header_bytes ||
        !std::ranges::equal(datagram.subspan(magic_offset, magic.size()), magic)) {
        return std::nullopt;
    }
    return Packet{read_network<std::uint8_t>(datagram, 0),
                  read_network<std::uint16_t>(datagram, number_offset),
                  datagram.subspan(packet_header_bytes)};
}

bool Packet::ends_in_tail() const {
    const std::size_t size = std::min(payload.size(), frame_tail.size());
    return std::ranges::equal(payload.last(size), std::span{frame_tail}.last(size));
}

void write_packet_header(std::span<std::byte> datagram, std::uint8_t counter, std::uint16_t wire_number) {
    write_network(datagram, 0, counter);
    std::ranges::copy(magic, datagram.subspan(magic_offset).begin());
    write_network(datagram, number_offset, wire_number);
}

bool looks_like_trailer(std::span<const std::byte> datagram) {
    constexpr std::size_t longest_payload = 59;
    return datagram.size() <= packet_header_bytes + longest_payload &&
           std::ranges::contains_subrange(datagram, std::span{frame_tail}.subspan(3, 4));
}

FrameFormat::FrameFormat(const Geometry& geometry, std::int64_t extra_bytes)
    : geometry_{geometry}, frame_bytes_{pixels_end() + tail_bytes + static_cast<std::size_t>(extra_bytes)} {
    if (extra_bytes % 2 != 0 || std::cmp_greater_equal(-extra_bytes, pixels_end() - flush_bytes)) {
        throw InputError{"--extra-bytes must be even, and leave some of the pixels of {}; {} does not",
                         geometry.text(), extra_bytes};
    }
}

bool FrameFormat::is_last(const Packet& packet) const {
    const std::size_t last = packets() - 1;
    return packet.counter == last % 256 && packet.payload.size() == payload_bytes(last) &&
           packet.ends_in_tail();
}

std::string FrameFormat::describe_mismatch(std::size_t seen_bytes) const {
    std::string cure;
    const std::size_t pixels = (seen_bytes - flush_bytes - tail_bytes) / sizeof(std::uint16_t);
    for (const std::size_t columns : {960, 1152}) {
        if (pixels % columns == 0 && Geometry::is_valid(columns, pixels / columns)) {
            cure += std::format("{} --geometry {}x{}", cure.empty() ? "That length fits" : " or", columns,
                                pixels / columns);
        }
    }
    if (cure.empty()) {
        cure = std::format("Check --geometry; if the timing file really sends that, add --extra-bytes={}",
                           static_cast<std::int64_t>(seen_bytes - pixels_end() - tail_bytes));
    }
    return std::format("the camera's frames are {} bytes long, but the geometry {} needs {}. {}", seen_bytes,
                       geometry_.text(), frame_bytes_, cure);
}

}  // namespace fccd
