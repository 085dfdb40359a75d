#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/wire/endpoint.h"
#include "processing/core/buffer.h"

namespace fccd {

/// Finds UDP datagrams in captured link-layer records, and puts fragmented ones back together.
/// Checksums are not checked, because a capture on the sending host has them wrong.
class UdpDecoder {
public:
    struct Udp {
        Endpoint sender;
        /// Valid until the next call, or as long as the record.
        std::span<const std::byte> payload;
        /// The capture's snap length cut off the rest.
        bool cut_short = false;
    };

    /// `link_type` is one of libpcap's DLT values.
    explicit UdpDecoder(int link_type) : link_type_{link_type} {}
    [[nodiscard]] static bool supports(int link_type);

    /// Empty for other traffic, and for a fragment that does not finish its datagram.
    [[nodiscard]] std::optional<Udp> decode(std::span<const std::byte> record);

    /// Datagrams of which only some fragments have been seen.
    [[nodiscard]] std::uint64_t incomplete() const { return abandoned_ + fragmented_.size(); }

private:
    struct Fragmented {
        std::uint64_t addresses;
        std::uint16_t id;
        std::uint64_t first_record;
        Lease bytes;
        /// The offset and the end of each fragment so far.
        std::vector<std::pair<std::size_t, std::size_t>> pieces{};
        std::optional<std::size_t> size{};

        [[nodiscard]] bool is_whole() const;
    };

    [[nodiscard]] std::span<const std::byte> ipv4_of(std::span<const std::byte> record) const;
    /// The whole datagram if this fragment finishes it, else empty.
    std::span<const std::byte> reassemble(std::span<const std::byte> header,
                                          std::span<const std::byte> fragment);

    int link_type_;
    std::uint64_t records_ = 0;
    BufferPool pool_;
    std::vector<Fragmented> fragmented_;
    Lease reassembled_;
    /// So that a second copy of a datagram's last fragment does not pass for a new, incomplete datagram.
    std::pair<std::uint64_t, std::uint16_t> reassembled_key_{};
    std::uint64_t abandoned_ = 0;
};

}  // namespace fccd
