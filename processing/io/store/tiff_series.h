#pragma once

#include <filesystem>
#include <optional>

#include "processing/io/store/layout.h"

namespace fccd {

/// One image of a TIFF file, with the planes that its OME or ImageJ description gives it. Without one, the
/// pages are z planes.
struct TiffSeries {
    /// Where one plane is stored. In a colour page, each channel is one of its samples.
    struct Plane {
        std::filesystem::path file;
        std::size_t page = 0;
        std::size_t sample = 0;
    };
    struct StagePosition {
        double x_um = 0;
        double y_um = 0;
        double z_um = 0;
        /// If not, micrometres were assumed.
        bool has_unit = true;
    };

    ImageLayout layout;
    /// With z fastest, then c, then t.
    std::vector<Plane> planes{};
    std::optional<StagePosition> position{};
};

/// Every image that the file describes, and so at least one. An OME-TIFF may put planes in other files beside
/// it. Throws InputError, naming the file.
[[nodiscard]] std::vector<TiffSeries> describe_tiff(const std::filesystem::path& path);
/// Each file of an OME-TIFF set describes all of the set. This finds the first image that it stores itself.
[[nodiscard]] std::size_t own_series(std::span<const TiffSeries> images, const std::filesystem::path& file);

}  // namespace fccd
