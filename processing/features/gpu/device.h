#pragma once

#include <functional>
#include <span>

#include "processing/features/lbp/logic.h"
#include "processing/features/surf/describe.h"

namespace fccd::features::gpu {

using Images = std::span<const Grey<std::uint8_t>>;

/// Gets the results of each image once, in any order, and from several threads at a time.
template <typename T>
using Take = std::function<void(std::size_t image, std::span<const T> results)>;

/// The images are in ordinary memory, and may differ in size. Failures are thrown.
class Device {
public:
    virtual ~Device() = default;

    virtual void count_codes(const lbp::Circle& circle, Images images, const Take<std::uint32_t>& take) = 0;
#ifdef FCCD_SURF
    virtual void find_features(const surf::Search& search, Images images,
                               const Take<surf::Feature>& take) = 0;
#endif
};

}  // namespace fccd::features::gpu

/// The caller owns the device. Throws std::runtime_error if there is none.
extern "C" [[gnu::visibility("default")]] fccd::features::gpu::Device* fccd_open_cuda(int rank);
