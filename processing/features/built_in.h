#pragma once

#include "processing/features/gpu/device.h"
#include "processing/plugin/plugin.h"

namespace fccd::features {

[[nodiscard]] plugin::Plugin lbp_plugin();
[[nodiscard]] plugin::Plugin surf_plugin();

/// The back ends that hand their images to a device.
[[nodiscard]] std::unique_ptr<plugin::Algorithm> make_lbp_on(std::unique_ptr<gpu::Device> device,
                                                             const plugin::Options& options);
[[nodiscard]] std::unique_ptr<plugin::Algorithm> make_surf_on(std::unique_ptr<gpu::Device> device,
                                                              const plugin::Options& options);

/// Loads the CUDA module. Throws if fccd was built without it, or if this host has no GPU.
[[nodiscard]] std::unique_ptr<gpu::Device> open_cuda(int rank);

/// Enough images to keep every stream of a device busy.
inline constexpr std::size_t gpu_batch_size = 512;

[[nodiscard]] inline Grey<std::uint8_t> bytes_view(const plugin::Picture& picture) {
    return {picture.bytes.data(), static_cast<int>(picture.columns), static_cast<int>(picture.rows)};
}

}  // namespace fccd::features
