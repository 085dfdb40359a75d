#pragma once

#include "daemon/acquisition/camera_job.h"

namespace fccd {

/// Reduces frames into a run file, live or from a capture. Every rank calls it.
///
/// Throws if there is nothing to keep. A failure after the first frame closes the file and is reported
/// in the sink rank's outcome instead.
[[nodiscard]] Outcome take_run(MPIFCCD& engine, const Request& request);

}  // namespace fccd
