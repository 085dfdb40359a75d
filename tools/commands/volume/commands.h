#pragma once

#include "processing/volume/filter.h"
#include "tools/commands/commands.h"

namespace fccd {

/// `fccd volume filter`, with filters of the caller's own as `volume::chain_from` takes them.
Summary run_volume_filter(const Invocation& call, const volume::Chain& extra);

}  // namespace fccd
