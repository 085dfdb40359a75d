#pragma once

#include <functional>
#include <memory>

#include "daemon/control/beamline.h"
#include "daemon/station/station.h"
#include "mpifccd/mpifccd.h"
#include "processing/fastccd/counters.h"

namespace fccd {

/// Starts whatever serves the station to its clients. That ends when the result is released.
using OpenFrontEnd = std::function<std::shared_ptr<void>(Station&)>;

/// The daemon. Every rank calls it, and it returns once one is asked to quit, with all files closed.
/// `beamline` and `open_front_end` are used on the sink rank only, whose result is the books of all runs.
Counters serve(MPIFCCD& engine, const Settings& settings, Beamline* beamline,
               const OpenFrontEnd& open_front_end, const StopFlag& quit);

}  // namespace fccd
