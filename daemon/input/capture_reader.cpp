#include "daemon/input/capture_reader.h"

#include <pcap/pcap.h>
#include <stdio_ext.h>

#include <cstdio>

namespace fccd {
namespace {

/// Few system calls, yet small enough to stay in the second-level cache.
constexpr std::size_t file_buffer_bytes = 128 * std::size_t{1024};
constexpr int records_per_read = 256;

pcap* open_capture(const std::filesystem::path& path, std::vector<char>& file_buffer) {
    std::FILE* const file = std::fopen(path.c_str(), "rbe");
    if (file == nullptr) {
        throw InputError{"cannot read {}: {}", path.string(), errno_text()};
    }
    std::setvbuf(file, file_buffer.data(), _IOFBF, file_buffer.size());
    ::__fsetlocking(file, FSETLOCKING_BYCALLER);
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    pcap* const capture =
        pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error.data());
    if (capture == nullptr) {
        std::fclose(file);
        throw InputError{"{} is not a pcap or pcapng capture ({}). If it is compressed, unpack it first",
                         path.string(), error.data()};
    }
    return capture;
}

/// Out-of-range stamps in a damaged file must not overflow the arithmetic on them.
std::chrono::nanoseconds time_of(const pcap_pkthdr& header) {
    return std::chrono::seconds{static_cast<std::uint32_t>(header.ts.tv_sec)} +
           std::chrono::nanoseconds{static_cast<std::uint32_t>(header.ts.tv_usec)};
}

/// A capture on a host that offloads segmentation, as loopback does, shows several packets as one datagram.
void hand_over(UdpDecoder::Udp udp, std::chrono::nanoseconds time, const PacketSource::Handler& handler) {
    while (udp.payload.size() > packet_bytes && Packet::parse(udp.payload.subspan(packet_bytes))) {
        handler({udp.payload.first(packet_bytes), udp.sender, time, time});
        udp.payload = udp.payload.subspan(packet_bytes);
    }
    handler({udp.payload, udp.sender, time, time});
}

}  // namespace

CaptureReader::CaptureReader(std::filesystem::path path)
    : path_{std::move(path)},
      file_buffer_(file_buffer_bytes),
      capture_{open_capture(path_, file_buffer_), pcap_close},
      decoder_{pcap_datalink(capture_.get())} {
    if (const int link_type = pcap_datalink(capture_.get()); !UdpDecoder::supports(link_type)) {
        throw InputError{"{} has the link type {}. Capture on an Ethernet or loopback interface, or on 'any'",
                         name(), pcap_datalink_val_to_description_or_dlt(link_type)};
    }
}

bool CaptureReader::read(const Handler& handler) {
    for (int i = 0; i < records_per_read; ++i) {
        pcap_pkthdr* header = nullptr;
        const u_char* bytes = nullptr;
        const int status = pcap_next_ex(capture_.get(), &header, &bytes);
        if (status == PCAP_ERROR_BREAK) {
            return false;
        }
        if (status < 0) {
            throw DamagedCapture{"{} is damaged or cut off after record {} ({})", name(), records_,
                                 pcap_geterr(capture_.get())};
        }
        ++records_;
        const auto udp = decoder_.decode(std::as_bytes(std::span{bytes, header->caplen}));
        if (udp && !udp->cut_short) {
            hand_over(*udp, time_of(*header), handler);
        } else if (udp && Packet::parse(udp->payload)) {
            throw DamagedCapture{
                "record {} of {} holds only {} bytes of a camera packet, as the snap length was too small. "
                "Capture again with: tcpdump -s 0",
                records_, name(), header->caplen};
        }
    }
    return true;
}

}  // namespace fccd
