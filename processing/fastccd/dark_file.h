#pragma once

#include <filesystem>

#include "processing/fastccd/dark.h"
#include "processing/io/output_file.h"

namespace HighFive {
class Group;
}

namespace fccd {

/// Raised only when an older fccd could misread a newer file.
inline constexpr std::int64_t format_version = 1;

/// Reads a dark file, or the dark that a run file carries.
[[nodiscard]] Dark load_dark(const std::filesystem::path& path);
/// The same, but throws InputError unless it has `geometry`.
[[nodiscard]] Dark load_dark(const std::filesystem::path& path, const Geometry& geometry);
void save_dark(OutputFile& output, const Dark& dark);

// The parts of `/entry` that dark files and run files have in common.

/// Writes the format version and returns the new, empty detector group.
HighFive::Group write_entry_header(HighFive::Group& entry);
/// Throws InputError if the file is of a later format.
void check_format_version(const HighFive::Group& entry, const std::filesystem::path& path);
[[nodiscard]] bool has_dark(const HighFive::Group& entry);
void write_dark(HighFive::Group& detector, const Dark& dark, bool compressed);
[[nodiscard]] Dark read_dark(const HighFive::Group& entry);

}  // namespace fccd
