#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "daemon/input/packet_source.h"
#include "daemon/input/udp_decoder.h"

struct pcap;

namespace fccd {

/// Reads the UDP datagrams of a pcap or pcapng file.
class CaptureReader : public PacketSource {
public:
    /// Throws InputError if it is not a capture of a kind that can hold the camera's packets.
    explicit CaptureReader(std::filesystem::path path);

    /// Throws DamagedCapture where the file is damaged or cut off.
    bool read(const Handler& handler) override;
    [[nodiscard]] Counters counters() const override { return {.packets_incomplete = decoder_.incomplete()}; }
    [[nodiscard]] std::string name() const override { return path_.string(); }

private:
    std::filesystem::path path_;
    std::vector<char> file_buffer_;
    std::unique_ptr<pcap, void (*)(pcap*)> capture_;
    UdpDecoder decoder_;
    std::uint64_t records_ = 0;
};

}  // namespace fccd
