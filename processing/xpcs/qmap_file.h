#pragma once

#include <filesystem>

#include "processing/io/output_file.h"
#include "processing/xpcs/qmap.h"

namespace HighFive {
class Group;
}

namespace fccd::xpcs {

/// Reads either of pySimpleMask's layouts, or the qmap of a result file. Throws InputError, naming the file.
[[nodiscard]] Qmap load_qmap(const std::filesystem::path& path, bool transposed = false);
/// Writes the newer layout, and finishes `output`.
void save_qmap(OutputFile& output, const Qmap& qmap);

/// Adds the group "qmap" to `parent`.
void write_qmap(HighFive::Group& parent, const Qmap& qmap);

}  // namespace fccd::xpcs
