#pragma once

#include "processing/core/stage.h"
#include "processing/io/store/image_store.h"
#include "processing/volume/block_output.h"

namespace fccd::volume {

// In memory, on the calling thread. Setting `stop` ends them with an Error.

/// A box of a level, in that level's coordinates, as it comes out when the whole level is filtered.
[[nodiscard]] Voxels filter_region(ImageStore& store, const StackId& stack, const Box3& region,
                                   const Chain& chain, const StopFlag* stop = nullptr);
/// `output` is all of the input's box or a part of it, in other memory. Its type may differ from the chain's.
void filter_array(const VoxelView& input, const Chain& chain, const VoxelSpan& output,
                  const StopFlag* stop = nullptr);

// From file to file, for all ranks together, with the settings of the command of that name.

/// `extra` is as `chain_from` takes it.
Written filter_volume(Team& team, const Settings& settings, const std::filesystem::path& input,
                      const Chain& extra = {});
Written convert_volume(Team& team, const Settings& settings, const std::filesystem::path& input);

}  // namespace fccd::volume
