#pragma once

#include <format>

#include "processing/core/settings.h"
#include "processing/io/store/layout.h"
#include "processing/volume/filter.h"

// What the settings ask for. Everything throws InputError for what does not fit.

namespace fccd::volume {

/// The steps of "op", with "radius", "sigma", "amount", "iterations" and "psf". Their sizes are in voxels of
/// the largest level, and are scaled to a level with that `scale`. The `extra` filters take the places of the
/// steps that are called "custom", and the rest of them come last.
[[nodiscard]] Chain chain_from(const Settings& settings, const std::array<double, 3>& scale = {1, 1, 1},
                               const Chain& extra = {});

/// "region", which is in voxels of the largest level. All of `shape` if it is not given.
[[nodiscard]] Box3 region_from(const Settings& settings, const Extent& shape);

/// One number for all three axes, or Z,Y,X. Each is from 0 to `most`.
[[nodiscard]] std::array<double, 3> parse_axes(std::string_view name, std::string_view text, double most);
/// The same for whole numbers.
[[nodiscard]] Index3 parse_whole_axes(std::string_view name, std::string_view text, double most);

/// As in "30,256,384".
[[nodiscard]] std::string format_axes(const auto& values) {
    return std::format("{},{},{}", values[0], values[1], values[2]);
}

}  // namespace fccd::volume
