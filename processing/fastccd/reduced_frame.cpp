#include "processing/fastccd/reduced_frame.h"

#include <algorithm>
#include <array>

#include "processing/core/error.h"

namespace fccd {
namespace {

constexpr std::array<std::string_view, 3> storage_names{"sparse", "dense", "raw"};

template <typename T>
std::span<const T> take(std::span<const std::byte>& bytes, std::size_t count) {
    const auto taken = view_as<const T>(bytes).first(count);
    bytes = bytes.subspan(taken.size_bytes());
    return taken;
}

}  // namespace

std::string_view name_of(Storage storage) {
    return storage_names.at(static_cast<std::size_t>(storage));
}

Storage storage_named(std::string_view name) {
    const auto* const found = std::ranges::find(storage_names, name);
    if (found == storage_names.end()) {
        throw InputError{"there is no storage called '{}'", name};
    }
    return static_cast<Storage>(found - storage_names.begin());
}

std::size_t ReducedFrame::size_bytes() const {
    return index.size_bytes() + intensity.size_bytes() + dense.size_bytes() + raw.size_bytes() +
           flagged_index.size_bytes() + flagged_word.size_bytes();
}

ReducedFrame view_reduction(std::span<const std::byte> result, std::vector<PacketRange>& gaps) {
    const ReductionHeader& header = take<ReductionHeader>(result, 1).front();
    header.frame.list_gaps(gaps);
    ReducedFrame frame{.number = header.frame.number,
                       .timestamp = header.frame.timestamp(),
                       .status = gaps.empty() ? FrameStatus::whole : FrameStatus::partial,
                       .gaps = gaps};
    frame.dense = take<float>(result, header.dense_pixels);
    frame.index = take<std::uint32_t>(result, header.events);
    frame.flagged_index = take<std::uint32_t>(result, header.flagged);
    frame.intensity = take<std::uint16_t>(result, header.events);
    frame.flagged_word = take<std::uint16_t>(result, header.flagged);
    frame.raw = take<std::uint16_t>(result, header.raw_pixels);
    return frame;
}

}  // namespace fccd
