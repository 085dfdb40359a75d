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

}  // namespace fccd
