#pragma once

#include "processing/core/settings.h"
#include "processing/mosaic/named_grid.h"
#include "processing/mosaic/tile_files.h"
#include "processing/mosaic/tile_list.h"

namespace fccd::mosaic {

/// Works out which tiles there are and where the stage put them: from a tile list, from the files' names, or
/// from their OME descriptions. Everything throws InputError for what is wrong with the input.
class TileFinder {
public:
    TileFinder(const Settings& settings, const std::filesystem::path& input);

    /// The folder whose files `find` takes, and the shell patterns that they match.
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
    [[nodiscard]] std::vector<std::string> file_patterns() const;
    /// Whether a set with nothing missing is known to be the whole scan.
    [[nodiscard]] bool knows_the_end() const;
    /// The tile list, if there is one.
    [[nodiscard]] const std::filesystem::path& list_path() const { return list_path_; }

    /// Of a scan that has ended. There is at least one tile.
    [[nodiscard]] TileSet find();
    /// The tiles so far, of a scan that goes on, and of whose files only these are complete.
    [[nodiscard]] TileSet find_among(const Files& files) { return gather(files, false); }

private:
    [[nodiscard]] TileSet gather(const Files& files, bool ended);
    void from_list(const Files& files, bool ended, FoundTiles& found);
    void from_stage(const Files& files, FoundTiles& found);

    const Settings& settings_;
    std::filesystem::path input_;
    std::filesystem::path folder_;
    std::filesystem::path list_path_;
    std::vector<ListedTile> listed_;
    std::optional<NamedGrid> grid_;
    TileFiles files_;
};

}  // namespace fccd::mosaic
