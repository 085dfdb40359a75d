#include "daemon/input/capture_writer.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <pcap/pcap.h>

#include "processing/core/error.h"

namespace fccd {
namespace {

constexpr std::size_t ip_at = 14;
constexpr std::size_t udp_at = ip_at + 20;
constexpr std::size_t payload_at = udp_at + 8;

std::uint16_t ip_checksum(std::span<const std::byte> header) {
    std::uint32_t sum = 0;
    for (std::size_t offset = 0; offset < header.size(); offset += 2) {
        sum += read_network<std::uint16_t>(header, offset);
        sum = (sum & 0xFFFFU) + (sum >> 16U);
    }
    return static_cast<std::uint16_t>(~sum);
}

}  // namespace

CaptureWriter::CaptureWriter(const OutputFile& output, Endpoint destination)
    : path_{output.path()},
      destination_{destination},
      file_buffer_(mebibyte / 4),
      dumper_{nullptr, pcap_dump_close} {
    constexpr int snap_length = 65535;
    const std::unique_ptr<pcap, void (*)(pcap*)> format{
        pcap_open_dead_with_tstamp_precision(DLT_EN10MB, snap_length, PCAP_TSTAMP_PRECISION_NANO),
        pcap_close};
    if (std::FILE* const file = std::fopen(output.working_path().c_str(), "wbe")) {
        std::setvbuf(file, file_buffer_.data(), _IOFBF, file_buffer_.size());
        dumper_.reset(pcap_dump_fopen(format.get(), file));
    }
    check();
}

void CaptureWriter::write(const Datagram& datagram) {
    record_.resize(payload_at);
    std::ranges::fill(record_.bytes(), std::byte{});
    record_.append(datagram.bytes);
    const auto bytes = record_.bytes();
    write_network<std::uint16_t>(bytes, ip_at - 2, ETHERTYPE_IP);
    write_network<std::uint8_t>(bytes, ip_at, 0x45);  // version 4, five words of header
    write_network(bytes, ip_at + 2, static_cast<std::uint16_t>(bytes.size() - ip_at));
    write_network<std::uint16_t>(bytes, ip_at + 6, IP_DF);
    write_network<std::uint8_t>(bytes, ip_at + 8, IPDEFTTL);
    write_network<std::uint8_t>(bytes, ip_at + 9, IPPROTO_UDP);
    write_network(bytes, ip_at + 12, datagram.sender.address);
    write_network(bytes, ip_at + 16, destination_.address);
    write_network(bytes, ip_at + 10, ip_checksum(bytes.subspan(ip_at, udp_at - ip_at)));
    write_network(bytes, udp_at, datagram.sender.port);
    write_network(bytes, udp_at + 2, destination_.port);
    write_network(bytes, udp_at + 4, static_cast<std::uint16_t>(bytes.size() - udp_at));

    const auto seconds = std::chrono::floor<std::chrono::seconds>(datagram.wall_time);
    const auto size = static_cast<bpf_u_int32>(bytes.size());
    const pcap_pkthdr header{{seconds.count(), (datagram.wall_time - seconds).count()}, size, size};
    pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, view_as<u_char>(bytes).data());
    check();
}

void CaptureWriter::flush() {
    pcap_dump_flush(dumper_.get());
    check();
}

void CaptureWriter::check() const {
    if (!dumper_ || std::ferror(pcap_dump_file(dumper_.get())) != 0) {
        throw Error{"cannot write {}: {}. Check that the disk has free space", path_.string(), errno_text()};
    }
}

}  // namespace fccd
