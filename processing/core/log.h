#pragma once

#include <format>
#include <string_view>
#include <utility>

/// Messages for the user, on standard error. Thread-safe.
namespace fccd::log {

void line(std::string_view text);

/// On a terminal each call replaces the last; elsewhere a line is printed every few seconds.
void progress(std::string_view text);
void clear_progress();

template <typename... Args>
void info(std::format_string<Args...> text, Args&&... args) {
    line(std::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(std::format_string<Args...> text, Args&&... args) {
    line("warning: " + std::format(text, std::forward<Args>(args)...));
}

}  // namespace fccd::log
