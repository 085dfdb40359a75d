#include "processing/core/text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <fstream>

#include "processing/core/error.h"

namespace fccd {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? ""
                                           : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string result{text};
    std::ranges::transform(result, result.begin(), [](char c) {
        return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    });
    return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t first = text.find_first_not_of(separators); first != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, first);
        pieces.push_back(text.substr(first, end - first));
        first = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error && size > most_bytes) {
        throw InputError{"{} has {}, and a file of its kind has at most {}", path.string(),
                         format_bytes(size), format_bytes(most_bytes)};
    }
    std::string text(error ? 0 : size, '\0');
    if (error || !std::ifstream{path, std::ios::binary}.read(text.data(), std::ssize(text))) {
        throw InputError{"cannot read {}: {}", path.string(), error ? error.message() : errno_text()};
    }
    return text;
}

double seconds_now() {
    return std::chrono::duration<double>{std::chrono::system_clock::now().time_since_epoch()}.count();
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array units{"kB", "MB", "GB", "TB"};
    double size = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; size >= 1000 && unit + 1 < units.size(); ++unit) {
        size /= 1000;
    }
    return std::format("{:.1f} {}", size, units.at(unit));
}

std::string format_time(double seconds) {
    const auto whole = static_cast<std::time_t>(seconds);
    std::tm fields{};
    ::gmtime_r(&whole, &fields);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields)};
}

}  // namespace fccd
