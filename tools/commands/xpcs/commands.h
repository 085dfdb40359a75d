#pragma once

#include "processing/xpcs/result.h"
#include "tools/commands/commands.h"

namespace fccd {

Summary run_average(const Invocation& call);
Summary run_photons(const Invocation& call);
Summary run_qmap(const Invocation& call);
Summary run_xpcs(const Invocation& call);

/// Also prints the result's warnings.
[[nodiscard]] Summary summarise(const xpcs::Result& result, const std::filesystem::path& file);

}  // namespace fccd
