#pragma once

#include <algorithm>
#include <bitset>
#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "processing/core/buffer.h"
#include "processing/fastccd/geometry.h"

namespace fccd {

// A frame on the wire is flush words, pixel words and a tail, cut into packets.
inline constexpr std::size_t packet_payload_bytes = 8184;
inline constexpr std::size_t flush_bytes = 7 * Geometry::conversion_words * sizeof(std::uint16_t);
inline constexpr std::size_t tail_bytes = 8;
inline constexpr std::size_t max_frame_packets = 1024;

enum class FrameStatus : std::uint8_t { whole, partial, missing };

struct PacketRange {
    std::uint64_t first;
    std::uint64_t count;
};

/// Starts the item that carries one frame through the engine. The frame's payloads follow, joined, with
/// zeros in place of lost packets.
struct alignas(Buffer::alignment) FrameHeader {
    /// Its place in the run.
    std::uint64_t index = 0;
    /// The camera's number, unwrapped.
    std::uint64_t number = 0;
    /// The arrival of its first packet, since 1970.
    std::chrono::nanoseconds time{};
    /// The mean frame period so far, for timing missing frames. Zero if it is not known yet.
    std::chrono::duration<double> period{};
    std::bitset<max_frame_packets> lost{};

    [[nodiscard]] double timestamp() const { return std::chrono::duration<double>{time}.count(); }
    void list_gaps(std::vector<PacketRange>& gaps) const;
};

/// The pixel words of a frame item: big-endian, in the camera's order.
[[nodiscard]] std::span<const std::uint16_t> pixel_words(std::span<const std::byte> item,
                                                         const Geometry& geometry);

/// Sets every pixel of `image` that was in one of the `gaps` to `unknown`.
template <typename T>
void mark_gaps(const Geometry& geometry, std::span<const PacketRange> gaps, std::span<T> image, T unknown) {
    const auto first_word_of = [&](std::uint64_t packet) {
        const std::uint64_t offset = std::max(packet * packet_payload_bytes, flush_bytes) - flush_bytes;
        return std::min<std::uint64_t>(offset / 2, geometry.pixels());
    };
    for (const PacketRange& gap : gaps) {
        for (std::size_t word = first_word_of(gap.first); word < first_word_of(gap.first + gap.count);
             ++word) {
            image[geometry.pixel_of_word(word)] = unknown;
        }
    }
}

}  // namespace fccd
