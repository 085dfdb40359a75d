#pragma once

#include <map>
#include <set>
#include <span>

#include "processing/mosaic/tile_set.h"

namespace fccd::mosaic {

using Files = std::set<std::filesystem::path>;

/// Tiles that have not been checked yet, each with its own layout.
struct FoundTiles {
    TileSet set;
    std::vector<ImageLayout> layouts;

    void add(const std::string& name, const std::filesystem::path& file, std::optional<std::size_t> series,
             const TiffSeries& image, Vector nominal);
};

/// Whether the file is a TIFF that holds all that its pages say they store. No pixel is decoded.
[[nodiscard]] bool is_whole_tiff(const std::filesystem::path& path);

/// Reads each file's description once, and checks tiles against each other.
class TileFiles {
public:
    /// Throws InputError if the file is damaged.
    [[nodiscard]] const std::vector<TiffSeries>& describe(const std::filesystem::path& path);

    /// Gives the tiles their ids, and the set the layout that most of them have. Throws InputError, naming
    /// them, for those of another size or type, or with files that are absent or cut short.
    void check(FoundTiles& found);

private:
    std::map<std::filesystem::path, std::vector<TiffSeries>> described_;
    Files whole_;
    std::map<std::string, std::size_t> ids_;
};

/// As in "a, b, c and 5 more".
[[nodiscard]] std::string some_of(std::span<const std::string> names);
/// As in "512x512 uint16, 2 channels".
[[nodiscard]] std::string describe_layout(const ImageLayout& layout);

}  // namespace fccd::mosaic
