#include "tools/commands/laue/commands.h"

#include <array>

namespace fccd {

std::span<const Command> laue_commands() {
    // clang-format off
    static constexpr auto table = std::to_array<Command>({
        {"laue peaks", "IMAGE", run_laue_peaks, "Find and fit the peaks of a Laue image."},
        {"laue index", "INPUT...", run_laue_index, "From Laue images or lists of peaks to grains, strains and maps. An INPUT is a file, a folder, or a run that is being taken.", true},
        {"laue calibrate", "INPUT", run_laue_calibrate, "Fit the detector's geometry to the pattern of an unstrained crystal."},
        {"laue simulate", "", run_laue_simulate, "Write the images of a scan over a made-up polycrystal, with its geometry and the true answers."},
    });
    // clang-format on
    return table;
}

}  // namespace fccd
