#pragma once

#include "processing/io/output_file.h"
#include "processing/xpcs/result.h"

namespace fccd::xpcs {

/// Writes the layout that pyXpcsViewer opens, with all else under /fccd, and finishes `output`.
void save_result(OutputFile& output, const Result& result);

/// Also reads other programs' files of that layout, and fits their curves with a single exponential.
/// Throws InputError, naming the file.
[[nodiscard]] Result load_result(const std::filesystem::path& path);

/// False for any other HDF5 file.
[[nodiscard]] bool is_result_file(const std::filesystem::path& path);

}  // namespace fccd::xpcs
