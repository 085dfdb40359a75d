#pragma once

#include <memory>

#include "processing/core/colour_map.h"
#include "processing/io/store/pyramid_plan.h"

namespace fccd {

/// The file or the folder that takes a pyramid's packed chunks, in any order. It appears only when it is
/// finished.
class Container {
public:
    virtual ~Container() = default;

    /// Where any rank may store chunks itself. Empty if they must all come through `put`.
    [[nodiscard]] virtual std::filesystem::path shared_folder() const { return {}; }
    virtual void put(const ChunkId& id, std::span<const std::byte> packed) = 0;
    /// Once every chunk is in. `windows` say how to show each channel.
    virtual void finish(std::span<const Limits> windows) = 0;
};

// The plan must outlive the container.
[[nodiscard]] std::unique_ptr<Container> create_zarr(const PyramidPlan& plan);
[[nodiscard]] std::unique_ptr<Container> create_ome_tiff(const PyramidPlan& plan);

}  // namespace fccd
