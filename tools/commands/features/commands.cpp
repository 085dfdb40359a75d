#include "tools/commands/features/commands.h"

#include <array>

#include "processing/features/registry.h"

namespace fccd {

std::span<const Command> features_commands() {
    // clang-format off
    static constexpr auto table = std::to_array<Command>({
        {"features", "INPUT...", run_features, "Measure LBP, SURF or a plug-in on every image of folders, lists, tar archives and runs."},
        {"features search", "FILES...", run_features_search, "Find the images most like a given one. FILES are the result of fccd features, and then that image."},
        {"features cluster", "FILE", run_features_cluster, "Sort the images of a result into clusters by k-means, and draw a contact sheet of each."},
    });
    // clang-format on
    features::register_built_in_kinds();
    return table;
}

}  // namespace fccd
