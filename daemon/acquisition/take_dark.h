#pragma once

#include "daemon/acquisition/camera_job.h"

namespace fccd {

/// Sums dark frames on every rank, live or from a capture, and writes the dark file. Every rank calls it.
[[nodiscard]] Outcome take_dark(MPIFCCD& engine, const Request& request);

}  // namespace fccd
