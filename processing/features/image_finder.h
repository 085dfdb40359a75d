#pragma once

#include <filesystem>
#include <functional>

#include "processing/features/record.h"

namespace fccd::features {

/// Whether an image is wanted. Asked before a member of an archive is read.
using Wanted = std::function<bool(const Entry&)>;
/// Returns false to end the search.
using Visit = std::function<bool(Entry&)>;

/// Throws InputError unless it is there, and of a kind that `find_images` takes.
void check_input(const std::filesystem::path& input);

/// Goes through a folder and those in it, a list, a tar archive, a run, a TIFF stack or one image, always in
/// the same order. What cannot be opened becomes an unreadable entry. False if `visit` ended it.
bool find_images(const std::filesystem::path& input, const Wanted& wanted, const Visit& visit);

}  // namespace fccd::features
