#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace fccd {

/// A folder that is filled under a temporary name, and takes its real one in a single step. Unless finished,
/// it is removed on destruction.
class OutputFolder {
public:
    /// Whether a file or folder within is of the kind that is being written.
    using IsOurs = bool (*)(const std::filesystem::path&);

    /// Throws InputError if the folder above is missing, or if the name is taken and may not be replaced.
    /// Even with `overwrite`, a folder that holds anything else is left alone.
    OutputFolder(const std::filesystem::path& path, bool overwrite, IsOurs is_ours);
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    /// The same checks as the constructor's, for refusing a name before the work starts.
    static void check_name(const std::filesystem::path& path, bool overwrite, IsOurs is_ours);

    /// `name` may have folders in it.
    void write(const std::string& name, std::span<const std::byte> bytes) const {
        write_in(temporary_, name, bytes);
    }
    /// The same from any process that knows the `working_path`.
    static void write_in(const std::filesystem::path& folder, const std::string& name,
                         std::span<const std::byte> bytes);
    [[nodiscard]] const std::filesystem::path& working_path() const { return temporary_; }
    /// Waits until all is on the disk, takes the name, and only then removes what had it.
    void finish();

private:
    std::filesystem::path path_;
    std::filesystem::path temporary_;
    bool overwrite_;
};

}  // namespace fccd
