#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

constexpr std::string_view render = "volume.render";

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"out", render, path, "", "", "", "The PNG file to write, or with --turntable a new folder for the pictures."},
    {"overwrite", render, flag, "false", "", "", "Replace the output if it exists."},
    {"size", render, text, "1024x1024", "COLUMNSxROWS", "pixels", "The size of the picture."},
    {"mode", render, choice, "composite", "composite|maximum", "", "Light gathered through a transfer function, or the greatest value along each ray."},
    {"azimuth", render, real, "30", "-360..360", "degrees", "The turn about the volume's y axis. With no turn and no elevation, the view is along z."},
    {"elevation", render, real, "20", "-90..90", "degrees", "How far from above the volume is seen."},
    {"zoom", render, real, "1", "0.01..1000", "", "At 1, the volume fits the picture however it is turned."},
    {"pixel", render, real, "0", "0..1e6", "voxels", "The width that a pixel covers, in full-size voxels along x. It overrides --zoom unless it is 0."},
    {"turntable", render, integer, "0", "0..3600", "pictures", "Draw this many, evenly around a whole turn."},
    {"window", render, text, "", "LOW,HIGH", "", "The values at the two ends of the colours. By default, the 0.5th and 99.5th percentiles."},
    {"colours", render, choice, "inferno", "viridis|inferno|cividis|grey", "", "The colour map."},
    {"opacity", render, real, "0", "0..1", "", "That of one voxel at the top of the window. 0 chooses it from the size of the volume."},
    {"transfer", render, text, "", "VALUE:#RRGGBB:OPACITY,...", "", "A transfer function of your own, linear between its points. The opacity is that of one voxel."},
    {"step", render, real, "1", "0.05..16", "voxels", "The distance between the samples of a ray."},
    {"level", render, integer, "-1", "-1..64", "", "The level of the pyramid to draw. -1 takes the smallest that is as fine as the picture."},
    {"channel", render, integer, "0", "0..1000000", "", "The channel to draw, from 0."},
    {"time", render, integer, "0", "0..1000000", "", "The time point to draw, from 0."},
    {"block", render, integer, "4", "1..16", "bricks", "The side of the blocks that ranks draw, in bricks of 48 voxels."},
    {"fan", render, integer, "4", "2..64", "", "How many pictures are merged at each node of the tree."},
});
// clang-format on

}  // namespace

std::span<const Parameter> render_parameters() {
    return table;
}

}  // namespace fccd
