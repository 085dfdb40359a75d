#include "processing/fastccd/frame.h"

namespace fccd {

void FrameHeader::list_gaps(std::vector<PacketRange>& gaps) const {
    gaps.clear();
    if (lost.none()) {
        return;
    }
    for (std::size_t packet = 0; packet < lost.size(); ++packet) {
        if (!lost[packet]) {
            continue;
        }
        if (packet == 0 || !lost[packet - 1]) {
            gaps.push_back({packet, 0});
        }
        ++gaps.back().count;
    }
}

std::span<const std::uint16_t> pixel_words(std::span<const std::byte> item, const Geometry& geometry) {
    return view_as<const std::uint16_t>(item.subspan(sizeof(FrameHeader) + flush_bytes))
        .first(geometry.pixels());
}

}  // namespace fccd
