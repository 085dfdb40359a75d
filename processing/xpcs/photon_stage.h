#pragma once

#include "processing/core/stage.h"
#include "processing/xpcs/packed_frame.h"
#include "processing/xpcs/photons.h"

namespace fccd::xpcs {

/// Photon counting for the engine. An item is a packed frame. Its result is the same frame with the seeds
/// of its clusters in `index`, and their sums in `dense`.
class PhotonStage : public Stage {
public:
    PhotonStage(Shape shape, const PhotonOptions& options) : counter_{shape, options} {}

    void process(std::span<std::byte> item, Buffer& result) override;

private:
    PhotonCounter counter_;
    Events events_;
};

}  // namespace fccd::xpcs
