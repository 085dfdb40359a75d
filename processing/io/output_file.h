#pragma once

#include <cstdint>
#include <filesystem>

namespace fccd {

/// A file that is written under a temporary name and takes its real one in a single step.
///
/// A file that is there already is never opened for writing, so it survives any failure before `publish`.
/// Unless published, the new file is removed on destruction.
class OutputFile {
public:
    /// Throws InputError if the folder is missing, or if the name is taken and may not be replaced.
    OutputFile(std::filesystem::path path, bool overwrite);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    /// The same checks as the constructor's, for refusing a name before the work starts.
    static void check_name(const std::filesystem::path& path, bool overwrite);
    /// Whether a process holds `path` open as an OutputFile.
    [[nodiscard]] static bool is_being_written(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Where the file is at present.
    [[nodiscard]] const std::filesystem::path& working_path() const {
        return published_ ? path_ : temporary_;
    }
    [[nodiscard]] bool replaces_another() const { return replaces_; }

    /// Gives the file its real name, if it does not have it yet.
    void publish();
    /// Waits until what was written is on the disk. Thread-safe.
    void sync() const;
    /// Lets the kernel reuse the memory that caches this part of the file, as far as it is synced.
    /// Thread-safe.
    void uncache(std::uint64_t begin, std::uint64_t end) const;
    /// Syncs the contents, publishes, and syncs the name.
    void finish();
    /// Removes the file, published or not.
    void discard() const;

    [[nodiscard]] std::uint64_t size_bytes() const;
    /// How much more fits, on the disk and under the process's limit on file size.
    [[nodiscard]] std::uint64_t room_bytes() const;
    /// Throws unless `bytes` more fit. HDF5 does not recover from a failed write, so it is better to ask
    /// first.
    void require_room(std::uint64_t bytes) const;

    /// False once the file, or a folder above it, has been deleted, renamed or unmounted.
    [[nodiscard]] bool in_place() const;
    /// For a file that is not in place: where it is now. A deleted one is first copied to a new name.
    [[nodiscard]] std::filesystem::path rescue() const;

private:
    std::filesystem::path path_;
    std::filesystem::path temporary_;
    int descriptor_ = -1;
    bool replaces_ = false;
    bool published_ = false;
};

/// Throws InputError if both names lead to one file.
void refuse_same_file(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace fccd
