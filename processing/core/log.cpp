#include "processing/core/log.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <string>

namespace fccd::log {
namespace {

constexpr std::string_view erase_line = "\r\033[K";

bool on_terminal() {
    return ::isatty(STDERR_FILENO) != 0;
}

/// One call for each message, so that threads and ranks do not mix their lines.
void write(std::string_view text) {
    const std::string whole = std::string{on_terminal() ? erase_line : ""}.append(text);
    std::fwrite(whole.data(), 1, whole.size(), stderr);
}

}  // namespace

void line(std::string_view text) {
    // systemd's journal takes a line's priority from a prefix.
    static const bool to_journal = std::getenv("JOURNAL_STREAM") != nullptr;  // NOLINT(concurrency-mt-unsafe)
    std::string whole;
    if (to_journal && !on_terminal()) {
        whole = std::format(
            "<{}>", 6 - (text.starts_with("warning:") ? 2 : 0) - (text.starts_with("error:") ? 3 : 0));
    }
    // What a client wrote into a PV must not pass for a line of ours, or steer a terminal.
    std::ranges::replace_copy_if(
        text, std::back_inserter(whole), [](unsigned char c) { return c < ' '; }, '?');
    write(whole + '\n');
}

void progress(std::string_view text) {
    if (on_terminal()) {
        write(text);
        return;
    }
    static std::mutex mutex;
    static std::chrono::steady_clock::time_point next;
    const std::scoped_lock lock{mutex};
    if (const auto now = std::chrono::steady_clock::now(); now >= next) {
        next = now + std::chrono::seconds{5};
        line(text);
    }
}

void clear_progress() {
    write("");
}

}  // namespace fccd::log
