#pragma once

#include <charconv>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fccd {

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);

/// The non-empty pieces of `text` between any of the `separators`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The whole file. Throws InputError if it cannot be read, or is longer than `most_bytes`.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// The present, in seconds since 1970.
[[nodiscard]] double seconds_now();

/// As in "1.5 GB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

/// Seconds since 1970 as an ISO 8601 time in UTC.
[[nodiscard]] std::string format_time(double seconds);

/// Empty unless all of `text`, blanks aside, is one number. Independent of the locale.
template <typename T>
[[nodiscard]] std::optional<T> parse_number(std::string_view text) {
    text = trim(text);
    T value{};
    const char* const last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
    return error == std::errc{} && end == last ? std::optional{value} : std::nullopt;
}

}  // namespace fccd
