#include "processing/io/folder_watch.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "processing/core/error.h"

namespace fccd {
namespace fs = std::filesystem;
namespace {

constexpr std::uint32_t xfs_magic = 0x58465342;
constexpr auto local_file_systems = std::to_array<std::uint32_t>(
    {EXT4_SUPER_MAGIC, xfs_magic, BTRFS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC});

std::vector<fs::path> matching_files(const fs::path& folder, const std::vector<std::string>& patterns,
                                     const std::unordered_set<std::string>& except) {
    std::vector<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator entry{folder, error}; !error && entry != end(entry); entry.increment(error)) {
        const std::string name = entry->path().filename();
        const auto matches = [&](const std::string& pattern) {
            return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD | FNM_CASEFOLD) == 0;
        };
        std::error_code vanished;
        if (!except.contains(name) && std::ranges::any_of(patterns, matches) &&
            entry->is_regular_file(vanished)) {
            files.push_back(entry->path());
        }
    }
    if (error) {
        throw InputError{"cannot read the folder {}: {}", folder.string(), error.message()};
    }
    std::ranges::sort(files, natural_less);
    return files;
}

/// The kernel refuses a read lease on a file that is open for writing. It answers only the file's owner.
bool is_open_for_writing(const fs::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    ::fcntl(descriptor, F_SETSIG, SIGURG);  // ignored by default, whereas a broken lease's SIGIO would kill
    // Network file systems also refuse leases on files that nobody writes.
    struct statfs disk{};
    ::fstatfs(descriptor, &disk);
    const bool local = std::ranges::contains(local_file_systems, static_cast<std::uint32_t>(disk.f_type));
    const bool refused = local && ::fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    ::close(descriptor);
    return refused;
}

}  // namespace

bool natural_less(const fs::path& first, const fs::path& second) {
    return ::strverscmp(first.c_str(), second.c_str()) < 0;
}

std::vector<fs::path> list_files(const fs::path& folder, const std::vector<std::string>& patterns) {
    return matching_files(folder, patterns, {});
}

FolderWatch::FolderWatch(fs::path folder, Options options)
    : folder_{std::move(folder)}, options_{std::move(options)} {}

std::vector<fs::path> FolderWatch::poll(Clock::time_point now) {
    std::vector<fs::path> complete;
    std::map<fs::path, Sighting> still_waiting;
    for (const fs::path& path : matching_files(folder_, options_.patterns, handed_over_)) {
        std::error_code vanished;
        Sighting seen{fs::file_size(path, vanished), fs::last_write_time(path, vanished), now};
        const auto before = waiting_.find(path);
        if (before != waiting_.end() && before->second.size == seen.size &&
            before->second.modified == seen.modified) {
            seen = before->second;
        } else {
            last_change_ = now;
        }
        newest_ = std::max(newest_, seen.modified);
        const auto quiet_for = now - seen.since;
        // Judged by the file system's own clock, this spares the check for a backlog of old files.
        const bool long_quiet =
            quiet_for >= options_.patience || (!vanished && newest_ - seen.modified >= options_.patience);
        if (quiet_for >= options_.quiet && !is_open_for_writing(path) &&
            (long_quiet || (seen.size > 0 && options_.looks_whole(path)))) {
            handed_over_.insert(path.filename());
            complete.push_back(path);
        } else {
            still_waiting.emplace(path, seen);
        }
    }
    waiting_ = std::move(still_waiting);
    return complete;
}

std::vector<fs::path> FolderWatch::waiting() const {
    std::vector<fs::path> files;
    files.reserve(waiting_.size());
    for (const auto& [path, sighting] : waiting_) {
        files.push_back(path);
    }
    std::ranges::sort(files, natural_less);
    return files;
}

}  // namespace fccd
