#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace fccd {

/// Whether it starts with http:// or https://.
[[nodiscard]] bool is_url(const std::filesystem::path& path);

/// A whole file, from the disk or from a web server. Empty only if there is certainly no such file, which
/// from a server is the answer 404. Any other failure throws InputError, naming it. Thread-safe.
[[nodiscard]] std::optional<std::string> fetch_file(const std::filesystem::path& path,
                                                    std::size_t most_bytes);

}  // namespace fccd
