#pragma once

#include <map>

#include "processing/features/likeness.h"
#include "processing/io/raster.h"

namespace fccd::features {

/// Small copies of images, which are found again by the names that a feature file has for them.
class Thumbnails {
public:
    static constexpr std::size_t side = 128;
    static constexpr std::size_t sheet_columns = 8;

    struct Thumbnail {
        std::size_t columns = 0;
        std::vector<Colour> colours{};
    };

    /// Reads each archive once. Relative names are from `folder`. An image that is gone gets a warning.
    Thumbnails(const std::filesystem::path& folder, std::span<const Match> images);

    /// A PNG file of these images, row by row. One that is gone is a red square.
    [[nodiscard]] std::vector<std::byte> sheet(std::span<const Match> images) const;

private:
    std::filesystem::path folder_;
    std::map<std::pair<std::string, std::uint64_t>, Thumbnail> made_;
};

}  // namespace fccd::features
