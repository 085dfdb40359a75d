#include "processing/io/output_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {
namespace fs = std::filesystem;
namespace {

fs::path folder_of(const fs::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

struct flock whole_file(short type) {
    struct flock lock{};
    lock.l_type = type;
    return lock;
}

struct stat status_of(int descriptor) {
    struct stat status{};
    ::fstat(descriptor, &status);
    return status;
}

int rename_unless_taken(const char* from, const char* to) {
    if (::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
        return 0;
    }
    // Network file systems lack that call, but a link is as exclusive.
    return errno == EINVAL && ::link(from, to) == 0 ? ::unlink(from) : -1;
}

}  // namespace

OutputFile::OutputFile(fs::path path, bool overwrite)
    : path_{std::move(path)},
      temporary_{std::format("{}.{:08x}.partial", path_.string(), std::random_device{}())} {
    check_name(path_, overwrite);
    replaces_ = fs::exists(path_);
    descriptor_ = ::open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
        throw InputError{"cannot create {}: {}. Choose another --out", path_.string(), errno_text()};
    }
    struct flock lock = whole_file(F_RDLCK);  // shared, so that it shuts out no reader
    ::fcntl(descriptor_, F_OFD_SETLK, &lock);
}

OutputFile::~OutputFile() {
    if (!published_) {
        ::unlink(temporary_.c_str());
    }
    ::close(descriptor_);
}

void OutputFile::check_name(const fs::path& path, bool overwrite) {
    std::error_code ignored;
    if (!fs::is_directory(folder_of(path), ignored)) {
        throw InputError{"cannot write {}: there is no folder {}. Mount or create it first", path.string(),
                         folder_of(path).string()};
    }
    const fs::file_status status = fs::status(path, ignored);
    if (!fs::exists(status)) {
        return;
    }
    if (!fs::is_regular_file(status)) {
        throw InputError{"{} is a folder or a device. Give --out the name of a file", path.string()};
    }
    if (is_being_written(path)) {
        throw InputError{"{} exists, and another fccd is writing it. Choose another --out", path.string()};
    }
    if (!overwrite) {
        throw InputError{"{} exists already. Choose another --out, or add --overwrite", path.string()};
    }
}

bool OutputFile::is_being_written(const fs::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    struct flock lock = whole_file(F_WRLCK);
    const bool held = ::fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    ::close(descriptor);
    return held;
}

void OutputFile::publish() {
    if (published_) {
        return;
    }
    const auto rename = replaces_ ? ::rename : rename_unless_taken;
    if (rename(temporary_.c_str(), path_.c_str()) != 0) {
        throw Error{"cannot give the new file its name {}: {}. Choose another --out", path_.string(),
                    errno_text()};
    }
    published_ = true;
}

void OutputFile::sync() const {
    if (::fdatasync(descriptor_) != 0) {
        throw Error{"the disk did not accept {}: {}. Check the disk", path_.string(), errno_text()};
    }
}

void OutputFile::uncache(std::uint64_t begin, std::uint64_t end) const {
    if (begin < end) {
        ::posix_fadvise(descriptor_, static_cast<off_t>(begin), static_cast<off_t>(end - begin),
                        POSIX_FADV_DONTNEED);
    }
}

void OutputFile::finish() {
    sync();
    publish();
    if (const int folder = ::open(folder_of(path_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        folder >= 0) {
        ::fsync(folder);
        ::close(folder);
    }
}

void OutputFile::discard() const {
    if (in_place()) {
        ::unlink(working_path().c_str());
    }
}

std::uint64_t OutputFile::size_bytes() const {
    return static_cast<std::uint64_t>(status_of(descriptor_).st_size);
}

std::uint64_t OutputFile::room_bytes() const {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    ::getrlimit(RLIMIT_FSIZE, &limit);
    const std::uint64_t allowed = limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur, size_bytes());
    struct statvfs disk{};
    const bool known = ::fstatvfs(descriptor_, &disk) == 0 && disk.f_blocks > 0;
    return known ? std::min<std::uint64_t>(allowed, disk.f_bavail * disk.f_frsize) : allowed;
}

void OutputFile::require_room(std::uint64_t bytes) const {
    if (const std::uint64_t room = room_bytes(); room < bytes) {
        throw Error{
            "the disk is full: there is room for only {} more of {}. Free some space, or choose another "
            "--out",
            format_bytes(room), path_.string()};
    }
}

bool OutputFile::in_place() const {
    const struct stat ours = status_of(descriptor_);
    struct stat named{};
    return ::stat(working_path().c_str(), &named) == 0 && named.st_dev == ours.st_dev &&
           named.st_ino == ours.st_ino;
}

fs::path OutputFile::rescue() const {
    const fs::path open_file = std::format("/proc/self/fd/{}", descriptor_);
    if (status_of(descriptor_).st_nlink > 0) {
        return fs::read_symlink(open_file);
    }
    const std::string name =
        std::format("{}.rescued-{}{}", path_.stem().string(), ::getpid(), path_.extension().string());
    std::error_code error;
    for (const fs::path& folder : {folder_of(path_), fs::path{"."}}) {
        if (fs::copy_file(open_file, folder / name, error)) {
            return folder / name;
        }
    }
    throw Error{"{} was deleted while it was being written, and no copy could be saved: {}", path_.string(),
                error.message()};
}

void refuse_same_file(const fs::path& output, const fs::path& input) {
    if (std::error_code ignored; fs::equivalent(output, input, ignored)) {
        throw InputError{"{} is both an input and the output. Choose another --out", input.string()};
    }
}

}  // namespace fccd
