#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace fccd {

/// The folder outside which no PV can name a file. Anyone on the subnet may be able to write PVs.
class DataRoot {
public:
    /// Throws InputError unless it exists. It is never created, since it may be a disk that is not mounted.
    explicit DataRoot(const std::filesystem::path& folder);

    /// `name`, absolute or relative to the root, with its links followed. Throws InputError if that is
    /// outside the root. Links can change, so resolve a name again each time that it is opened.
    [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& name) const;
    /// As `resolve`, and creates the folder.
    [[nodiscard]] std::filesystem::path make_folder(const std::filesystem::path& name) const;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

/// Fills in an areaDetector file template: two %s, then at most one integer such as %6.6d.
/// Throws InputError for any other. It is never given to printf.
[[nodiscard]] std::string expand_template(std::string_view pattern, std::string_view folder,
                                          std::string_view name, std::uint64_t number);

}  // namespace fccd
