#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "processing/core/colour_map.h"
#include "processing/core/image.h"
#include "processing/laue/map_info.h"

namespace fccd::laue {

/// One scan point, for a person to look at.
struct PointView {
    /// Columns and rows count from 0, with whole numbers at the centres of pixels.
    struct Found {
        double column = 0;
        double row = 0;
        double intensity = 0;
        /// -1 for a peak that no grain explains.
        int grain = -1;
    };
    struct Predicted {
        double column = 0;
        double row = 0;
        std::array<int, 3> hkl{};
        double energy_kev = 0;
        int grain = 0;
        bool found = false;
    };
    struct Grain {
        std::string phase{};
        std::size_t spots = 0;
        std::size_t spots_predicted = 0;
        double residual_px = 0;
        double score = 0;
        /// xx yy zz yz xz xy in the sample frame, in 1e-3. These three are NaN if not known.
        std::array<double, 6> strain{};
        double equivalent_strain = 0;
        double von_mises_mpa = 0;
        /// Empty unless the grain is suspect.
        std::string doubts{};
    };

    double x = 0;
    double y = 0;
    std::string file{};
    std::size_t frame = 0;
    /// "indexed", "no_grain", "blank", "saturated" or "unreadable".
    std::string status{};
    /// Why it was unreadable, or why there is no image now.
    std::string note{};
    /// For a list of peaks, or a file that has gone, it has the detector's size and no values.
    Image image{};
    std::vector<Grain> grains{};
    std::vector<Found> found{};
    std::vector<Predicted> predicted{};
};

/// A result of `fccd laue index` as a viewer needs it, also while the scan goes on.
///
/// The file is open only during a call. Throws InputError, naming the file. Not thread-safe.
class ResultFile {
public:
    struct Progress {
        std::size_t done = 0;
        /// 0 if it is not known.
        std::size_t expected = 0;
        std::size_t indexed = 0;
        /// Whether an fccd is at work on it.
        bool running = false;
        bool complete = false;
    };

    explicit ResultFile(std::filesystem::path path);
    ~ResultFile();
    ResultFile(const ResultFile&) = delete;
    ResultFile& operator=(const ResultFile&) = delete;

    /// False for any other file, and for one that cannot be read.
    [[nodiscard]] static bool is_result(const std::filesystem::path& path);

    /// Takes in the new points, or all if the file was replaced. True if the maps have changed.
    bool refresh();

    [[nodiscard]] Progress progress() const;
    /// Without those of stress if no stiffness was given.
    [[nodiscard]] std::vector<MapInfo> maps() const;
    /// It can grow with a refresh, unless the scan's raster or positions were given.
    [[nodiscard]] Grid grid();
    /// NaN where there is none. Empty for a map of the kind `colour`.
    [[nodiscard]] Image values(std::string_view map);
    /// Of any map, row by row, as in its PNG file.
    [[nodiscard]] std::vector<Colour> colours(std::string_view map);

    /// Reads the image again from its own file. Empty if the cell has no point yet.
    [[nodiscard]] std::optional<PointView> point(std::size_t column, std::size_t row);

private:
    struct State;

    std::filesystem::path path_;
    std::unique_ptr<State> state_;
};

}  // namespace fccd::laue
