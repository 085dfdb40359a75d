#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct archive;

namespace fccd {

/// Goes once through a tar archive, plain or compressed. Throws InputError, naming it, where it is damaged.
class ArchiveReader {
public:
    explicit ArchiveReader(std::filesystem::path path);

    /// By its name.
    [[nodiscard]] static bool recognises(const std::filesystem::path& path);

    struct Member {
        std::string name;
        std::uint64_t size_bytes;
        /// A link has no contents of its own.
        bool is_link;
    };

    /// Empty at the end. Folders are passed over.
    [[nodiscard]] std::optional<Member> next();
    /// The contents of the present member.
    void read(const Member& member, std::string& contents);

private:
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace fccd
