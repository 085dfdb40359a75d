#include "daemon/input/udp_decoder.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <pcap/dlt.h>

#include <algorithm>

#include "daemon/wire/packet.h"

namespace fccd {
namespace {

struct LinkLayer {
    int type;
    std::size_t header_bytes;
    /// Where the header names the protocol, if it does so with an Ethernet type.
    std::optional<std::size_t> protocol_at;
};

constexpr auto link_layers = std::to_array<LinkLayer>({{DLT_EN10MB, 14, 12},
                                                       {DLT_LINUX_SLL, 16, 14},
                                                       {DLT_LINUX_SLL2, 20, 0},
                                                       {DLT_NULL, 4, {}},
                                                       {DLT_LOOP, 4, {}},
                                                       {DLT_RAW, 0, {}},
                                                       {DLT_IPV4, 0, {}}});

constexpr std::uint16_t ipv4 = ETHERTYPE_IP;
constexpr std::uint16_t customer_vlan = ETHERTYPE_VLAN;
constexpr std::uint16_t service_vlan = 0x88A8;
constexpr std::size_t vlan_tag_bytes = 4;
constexpr std::size_t ip_header_bytes = 20;
constexpr std::size_t udp_header_bytes = 8;
/// Well under the 65,536 datagrams after which a sender uses an id again, for other pixels.
constexpr std::uint64_t fragment_life_records = 1024;

}  // namespace

bool UdpDecoder::supports(int link_type) {
    return std::ranges::contains(link_layers, link_type, &LinkLayer::type);
}

std::span<const std::byte> UdpDecoder::ipv4_of(std::span<const std::byte> record) const {
    const LinkLayer& link = *std::ranges::find(link_layers, link_type_, &LinkLayer::type);
    if (record.size() < link.header_bytes) {
        return {};
    }
    std::uint16_t protocol = link.protocol_at ? read_network<std::uint16_t>(record, *link.protocol_at) : ipv4;
    record = record.subspan(link.header_bytes);
    while ((protocol == customer_vlan || protocol == service_vlan) && record.size() >= vlan_tag_bytes) {
        protocol = read_network<std::uint16_t>(record, 2);
        record = record.subspan(vlan_tag_bytes);
    }
    const bool is_ipv4 =
        protocol == ipv4 && record.size() >= ip_header_bytes && (record[0] >> 4U) == std::byte{4};
    return is_ipv4 ? record : std::span<const std::byte>{};
}

std::optional<UdpDecoder::Udp> UdpDecoder::decode(std::span<const std::byte> record) {
    ++records_;
    const auto ip = ipv4_of(record);
    if (ip.empty() || read_network<std::uint8_t>(ip, 9) != IPPROTO_UDP) {
        return std::nullopt;
    }
    const std::size_t header_size = std::size_t{4} * (read_network<std::uint8_t>(ip, 0) & 0xFU);
    const std::size_t stated_size = read_network<std::uint16_t>(ip, 2);
    const std::size_t size = std::min(stated_size, ip.size());
    if (header_size < ip_header_bytes || size < header_size) {
        return std::nullopt;
    }
    auto udp = ip.subspan(header_size, size - header_size);
    const unsigned fragment = read_network<std::uint16_t>(ip, 6);
    const bool cut_short = size < stated_size;
    if ((fragment & (IP_MF | IP_OFFMASK)) != 0 && !cut_short) {
        udp = reassemble(ip, udp);
    } else if ((fragment & IP_OFFMASK) != 0) {
        return std::nullopt;
    }
    if (udp.size() < udp_header_bytes) {
        return std::nullopt;
    }
    return Udp{{read_network<std::uint32_t>(ip, 12), read_network<std::uint16_t>(udp, 0)},
               udp.subspan(udp_header_bytes),
               cut_short};
}

std::span<const std::byte> UdpDecoder::reassemble(std::span<const std::byte> header,
                                                  std::span<const std::byte> fragment) {
    abandoned_ += std::erase_if(fragmented_, [this](const Fragmented& old) {
        return records_ - old.first_record > fragment_life_records;
    });
    const std::pair key{read_network<std::uint64_t>(header, 12), read_network<std::uint16_t>(header, 4)};
    const unsigned place = read_network<std::uint16_t>(header, 6);
    const std::size_t offset = std::size_t{8} * (place & IP_OFFMASK);
    const std::size_t end = offset + fragment.size();
    const bool is_last = (place & IP_MF) == 0;

    auto datagram = std::ranges::find(
        fragmented_, key, [](const Fragmented& each) { return std::pair{each.addresses, each.id}; });
    if (datagram == fragmented_.end()) {
        if (is_last && key == reassembled_key_) {
            return {};
        }
        datagram = fragmented_.insert(datagram, {key.first, key.second, records_, pool_.acquire()});
    }
    datagram->bytes->resize(std::max(datagram->bytes->size(), end));
    std::ranges::copy(fragment, datagram->bytes->bytes().subspan(offset).begin());
    datagram->pieces.insert(std::ranges::upper_bound(datagram->pieces, std::pair{offset, end}),
                            {offset, end});
    if (is_last) {
        datagram->size = end;
    }
    if (!datagram->is_whole()) {
        return {};
    }
    reassembled_ = std::move(datagram->bytes);
    reassembled_key_ = key;
    fragmented_.erase(datagram);
    return reassembled_->bytes();
}

bool UdpDecoder::Fragmented::is_whole() const {
    std::size_t covered = 0;
    for (const auto& [offset, end] : pieces) {
        if (offset > covered) {
            return false;
        }
        covered = std::max(covered, end);
    }
    return size == covered;
}

}  // namespace fccd
