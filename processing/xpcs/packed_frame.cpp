#include "processing/xpcs/packed_frame.h"

namespace fccd::xpcs {
namespace {

/// Widest first, so that each is aligned when they follow the header.
void for_each_array(ReducedFrame& frame, const auto& visit) {
    visit(frame.gaps);
    visit(frame.dense);
    visit(frame.index);
    visit(frame.flagged_index);
    visit(frame.intensity);
    visit(frame.flagged_word);
}

}  // namespace

// The frame itself is the header: its views keep their sizes, and are pointed at the arrays on arrival.

void pack_frame(const ReducedFrame& frame, Buffer& item) {
    ReducedFrame header = frame;
    header.raw = {};
    item.append(bytes_of(header));
    for_each_array(header, [&](const auto& array) { item.append(std::as_bytes(array)); });
}

ReducedFrame unpack_frame(std::span<const std::byte> item) {
    auto frame = from_bytes<ReducedFrame>(item);
    item = item.subspan(sizeof frame);
    for_each_array(frame, [&]<typename T>(std::span<T>& array) {
        array = view_as<T>(item).first(array.size());
        item = item.subspan(array.size_bytes());
    });
    return frame;
}

}  // namespace fccd::xpcs
