#include "processing/xpcs/photon_stage.h"

namespace fccd::xpcs {

void PhotonStage::process(std::span<std::byte> item, Buffer& result) {
    ReducedFrame frame = unpack_frame(item);
    events_.assign(frame.index, frame.intensity);
    const Events& clusters =
        frame.dense.empty() ? counter_.clusters(events_) : counter_.clusters(frame.dense);
    frame.index = clusters.index;
    frame.dense = clusters.value;
    frame.intensity = {};
    pack_frame(frame, result);
}

}  // namespace fccd::xpcs
