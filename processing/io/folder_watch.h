#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

namespace fccd {

/// As people sort names: "scan_9" comes before "scan_10".
[[nodiscard]] bool natural_less(const std::filesystem::path& first, const std::filesystem::path& second);

/// The files of `folder` whose names match one of the shell `patterns`, in natural order. Case is ignored,
/// and hidden files are left out. Throws InputError if the folder cannot be read.
[[nodiscard]] std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                                            const std::vector<std::string>& patterns);

/// Hands over each file of a folder once, when it is complete, and those that were there at first too.
///
/// A file is complete when no process of this host has it open for writing, it has not changed for a while,
/// and it passes the caller's check. The folder is polled, as network file systems send no notifications.
/// Not thread-safe.
class FolderWatch {
public:
    using Clock = std::chrono::steady_clock;

    struct Options {
        std::vector<std::string> patterns{"*"};
        /// How long a file must have kept its size and its time.
        std::chrono::duration<double> quiet{0.5};
        /// Whether the content is all there, for a writer on another host that may stall.
        std::function<bool(const std::filesystem::path&)> looks_whole = [](const auto&) { return true; };
        /// A file that fails that check is handed over all the same once it has been quiet for this long.
        std::chrono::duration<double> patience{30};
    };

    FolderWatch(std::filesystem::path folder, Options options);

    /// The files that have become complete since the last call, in natural order. It does not wait.
    [[nodiscard]] std::vector<std::filesystem::path> poll(Clock::time_point now = Clock::now());
    /// Files that were seen and are not complete yet.
    [[nodiscard]] std::vector<std::filesystem::path> waiting() const;
    /// When a file last appeared or changed.
    [[nodiscard]] Clock::time_point last_change() const { return last_change_; }

private:
    struct Sighting {
        std::uintmax_t size = 0;
        std::filesystem::file_time_type modified;
        Clock::time_point since;
    };

    std::filesystem::path folder_;
    Options options_;
    std::map<std::filesystem::path, Sighting> waiting_;
    std::unordered_set<std::string> handed_over_;
    std::filesystem::file_time_type newest_ = std::filesystem::file_time_type::min();
    Clock::time_point last_change_ = Clock::now();
};

}  // namespace fccd
