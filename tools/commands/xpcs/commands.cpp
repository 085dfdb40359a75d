#include "tools/commands/xpcs/commands.h"

#include <array>

namespace fccd {

std::span<const Command> xpcs_commands() {
    // clang-format off
    static constexpr auto table = std::to_array<Command>({
        {"xpcs", "FILE", run_xpcs, "Correlate a run file or an IMM file: g2, two-time, SAXS and fits."},
        {"qmap", "", run_qmap, "Make the bins of q for xpcs, from the beam's centre, the distance and the energy."},
        {"photons", "FILE", run_photons, "Count the single photons of a run, into a sparse run and a histogram."},
        {"average", "RESULT...", run_average, "Average the XPCS results of repeated runs, rejecting outliers."},
    });
    // clang-format on
    return table;
}

}  // namespace fccd
