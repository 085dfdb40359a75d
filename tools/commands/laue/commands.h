#pragma once

#include "tools/commands/commands.h"

namespace fccd {

Summary run_laue_peaks(const Invocation& call);
Summary run_laue_index(const Invocation& call);
Summary run_laue_calibrate(const Invocation& call);
Summary run_laue_simulate(const Invocation& call);

}  // namespace fccd
