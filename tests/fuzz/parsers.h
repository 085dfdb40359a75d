#pragma once

#include <filesystem>
#include <string_view>

namespace fccd::test {

/// Has the parser of that name read `input` to its end, from a file in `scratch`. It may refuse it by
/// throwing InputError, which is caught. Anything else that it throws is a fault.
void try_parser(std::string_view name, std::string_view input, const std::filesystem::path& scratch);

}  // namespace fccd::test
