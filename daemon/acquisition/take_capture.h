#pragma once

#include "daemon/acquisition/camera_job.h"

namespace fccd {

/// Records every datagram that arrives into a pcap file. It needs no geometry, so the outcome's frames are
/// those whose packet counters ran unbroken from 0 to a tail.
[[nodiscard]] Outcome take_capture(MPIFCCD& engine, const Request& request);

}  // namespace fccd
