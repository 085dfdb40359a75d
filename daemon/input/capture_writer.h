#pragma once

#include <memory>

#include "daemon/wire/packet.h"
#include "processing/io/output_file.h"

struct pcap_dumper;

namespace fccd {

/// Writes datagrams to a pcap file, with the Ethernet, IP and UDP headers that they would have had.
class CaptureWriter {
public:
    CaptureWriter(const OutputFile& output, Endpoint destination);

    void write(const Datagram& datagram);
    /// Throws if anything so far could not be written.
    void flush();

private:
    void check() const;

    std::filesystem::path path_;
    Endpoint destination_;
    std::vector<char> file_buffer_;
    std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> dumper_;
    Buffer record_;
};

}  // namespace fccd
