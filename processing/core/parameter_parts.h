#pragma once

#include "processing/core/parameter_table.h"

// The parts of the parameter table that have a file of their own.
namespace fccd {

[[nodiscard]] std::span<const Parameter> xpcs_parameters();
[[nodiscard]] std::span<const Parameter> laue_parameters();
[[nodiscard]] std::span<const Parameter> mosaic_parameters();
[[nodiscard]] std::span<const Parameter> warp_parameters();
[[nodiscard]] std::span<const Parameter> volume_parameters();
[[nodiscard]] std::span<const Parameter> render_parameters();
[[nodiscard]] std::span<const Parameter> features_parameters();

/// For a plug-in. The texts must outlive the table, and no other thread may be using it. Throws InputError,
/// and adds none, if a name is taken.
///
/// In a row's commands, "features." is that command alone, without the group under it.
void add_parameters(std::span<const Parameter> added);

}  // namespace fccd
