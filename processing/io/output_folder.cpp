#include "processing/io/output_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "processing/core/error.h"
#include "processing/io/output_file.h"

namespace fccd {
namespace fs = std::filesystem;
namespace {

fs::path without_slash(const fs::path& path) {
    return path.has_filename() ? path : path.parent_path();
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path, bool overwrite, IsOurs is_ours)
    : path_{without_slash(path)},
      temporary_{std::format("{}.{:08x}.partial", path_.string(), std::random_device{}())},
      overwrite_{overwrite} {
    check_name(path_, overwrite, is_ours);
    if (std::error_code error; !fs::create_directory(temporary_, error)) {
        throw InputError{"cannot create {}: {}. Choose another --out", path_.string(), error.message()};
    }
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    fs::remove_all(temporary_, ignored);
}

void OutputFolder::check_name(const fs::path& path, bool overwrite, IsOurs is_ours) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
        OutputFile::check_name(without_slash(path), /*overwrite=*/false);
        return;
    }
    for (const fs::path& file : fs::directory_iterator{path}) {
        if (!is_ours(file)) {
            throw InputError{
                "{} holds {}, which this command does not write, so it is not replaced. Choose another --out",
                path.string(), file.filename().string()};
        }
    }
    if (!overwrite) {
        throw InputError{"{} exists already. Choose another --out, or add --overwrite", path.string()};
    }
}

void OutputFolder::write_in(const fs::path& folder, const std::string& name,
                            std::span<const std::byte> bytes) {
    const fs::path file = folder / name;
    const auto create = [&] { return ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); };
    int descriptor = create();
    if (std::error_code ignored; descriptor < 0 && errno == ENOENT && fs::exists(folder, ignored)) {
        fs::create_directories(file.parent_path(), ignored);
        descriptor = create();
    }
    for (ssize_t written = 0; descriptor >= 0 && !bytes.empty() &&
                              (written = ::write(descriptor, bytes.data(), bytes.size())) > 0;) {
        bytes = bytes.subspan(static_cast<std::size_t>(written));
    }
    // The disk starts on it now, so that `finish` has little to wait for.
    if (descriptor >= 0 && bytes.empty()) {
        ::sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    if (descriptor < 0 || ::close(descriptor) != 0 || !bytes.empty()) {
        throw Error{"cannot write {}: {}. Check that the disk has free space", file.string(), errno_text()};
    }
}

void OutputFolder::finish() {
    const int folder = ::open(temporary_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool synced = folder >= 0 && ::syncfs(folder) == 0;
    ::close(folder);
    if (!synced) {
        throw Error{"the disk did not accept {}: {}. Check the disk", path_.string(), errno_text()};
    }
    const bool replaces = overwrite_ && fs::exists(path_);
    if (replaces &&
        ::renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, path_.c_str(), RENAME_EXCHANGE) == 0) {
        return;
    }
    // Network file systems cannot exchange two names, so there the old folder steps aside first.
    const fs::path aside = temporary_.string() + ".old";
    if ((replaces && std::rename(path_.c_str(), aside.c_str()) != 0) ||
        std::rename(temporary_.c_str(), path_.c_str()) != 0) {
        const std::string cause = errno_text();
        std::rename(aside.c_str(), path_.c_str());
        throw Error{"cannot give the new folder its name {}: {}. Choose another --out", path_.string(),
                    cause};
    }
    temporary_ = aside;
}

}  // namespace fccd
