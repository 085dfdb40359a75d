#pragma once

#include "tools/commands/commands.h"

namespace fccd {

Summary run_features(const Invocation& call);
Summary run_features_search(const Invocation& call);
Summary run_features_cluster(const Invocation& call);

/// Loads the plug-ins that a command line or its settings file names, so that their flags and keys are known
/// when those are parsed. Throws InputError.
void load_named_plugins(std::span<char*> arguments);

}  // namespace fccd
