#pragma once

#include <cerrno>
#include <format>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace fccd {

/// A failure that the user should read: what failed, with the values, then what to do.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(std::format_string<Args...> text, Args&&... args)
        : std::runtime_error{std::format(text, std::forward<Args>(args)...)} {}
};

/// The user's command, settings or files are at fault, so trying again unchanged will not help.
class InputError : public Error {
public:
    using Error::Error;
};

inline std::string errno_text(int code = errno) {
    return std::generic_category().message(code);
}

}  // namespace fccd
