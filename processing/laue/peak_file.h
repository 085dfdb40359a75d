#pragma once

#include "processing/laue/geometry_file.h"
#include "processing/laue/pattern.h"
#include "processing/laue/phase.h"

// LaueTools' text files.
namespace fccd::laue {

/// From a .dat, .cor or .fit file, whose columns are found by name. The brightest come first.
/// Throws InputError with the line.
[[nodiscard]] std::vector<Peak> read_peaks(const TextFile& file);

[[nodiscard]] std::string dat_text(const Pattern& pattern);
/// The trailer is left out for a detector that LaueTools' model cannot describe.
[[nodiscard]] std::string cor_text(const Pattern& pattern);
[[nodiscard]] std::string fit_text(const Pattern& pattern, std::size_t grain_index, const Phase& phase);

}  // namespace fccd::laue
