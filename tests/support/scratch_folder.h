#pragma once

#include <filesystem>
#include <format>
#include <random>

namespace fccd::test {

/// A folder that is removed, with all in it, at the end of a test.
class ScratchFolder {
public:
    ScratchFolder() { std::filesystem::create_directory(path_); }
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
    std::filesystem::path path_ =
        std::filesystem::temp_directory_path() / std::format("fccd-test-{:x}", std::random_device{}());
};

}  // namespace fccd::test
