#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"pattern", "mosaic", text, "", "NAME", "", "How a folder's tiles are named: tile_{iii}.tif with a running number, or tile_{xx}_{yy}.tif with the column and the row. It may also have {channel} and {zz}."},
    {"grid", "mosaic", text, "", "COLUMNSxROWS", "", "The size of the scan, in tiles."},
    {"overlap", "mosaic", real, "10", "0..95", "%", "How much of a tile's side its neighbour shares. A wrong figure is put right from the tiles."},
    {"order", "mosaic", choice, "rows", "rows|columns|snake-rows|snake-columns", "", "The path of a running number over the grid."},
    {"start", "mosaic", choice, "top-left", "top-left|top-right|bottom-left|bottom-right", "", "The corner where the numbers start."},
    {"first", "mosaic", integer, "-1", "-1..4000000000", "", "The running number of the scan's first tile. -1 works it out from the names."},
    {"allow_missing", "mosaic", flag, "false", "", "", "Go on though some files of the tile list are not there."},
    {"flip_x", "mosaic", flag, "false", "", "", "The stage's x runs against the image's. Needed only if the tiles cannot show it."},
    {"flip_y", "mosaic", flag, "false", "", "", "The same for y."},
    {"swap_axes", "mosaic", flag, "false", "", "", "Exchange the stage's x and y, after any flips."},
    {"watch", "mosaic", flag, "false", "", "", "Read and pair the tiles as they arrive, and blend them when the scan is whole."},
    {"idle", "mosaic", real, "0", "0..1000000", "s", "Stop watching and blend when nothing has changed for this long. 0 means never."},

    {"illumination", "mosaic", choice, "auto", "auto|projections|planes|none", "", "Estimate the shading from the tiles' projections, or from all their planes. With auto it is from the projections, and is used for a channel if it improves the seams."},
    {"dark", "mosaic", path, "", "", "", "A TIFF taken with no light, in place of the estimate."},
    {"flat", "mosaic", path, "", "", "", "A TIFF of an even field, in place of the estimate."},

    {"channel", "mosaic", integer, "0", "0..1000000", "", "The channel that is registered, from 0."},
    {"method", "mosaic", choice, "overlap", "overlap|features|none", "", "How a pair is matched: by correlating its whole overlap, or by the votes of Sobel features. With none, the positions stay as given."},
    {"placement", "mosaic", choice, "least-squares", "least-squares|tree", "", "How the pairs give positions: all together, or along their maximum spanning tree."},
    {"search", "mosaic", integer, "0", "0..100000", "pixels", "How far the first search reaches. 0 takes 5% of the tile's side. It widens by itself."},
    {"pins", "mosaic", path, "", "", "", "Shifts that are given by hand, as lines of FIRST, SECOND, DX, DY."},

    {"blend", "mosaic", choice, "feather", "feather|mean|max|nearest", "", "What a pixel becomes where tiles overlap."},
    {"subpixel", "mosaic", flag, "false", "", "", "Interpolate the tiles to their exact positions, which are otherwise rounded."},
    {"project", "mosaic", flag, "false", "", "", "Write the maximum over z in place of each plane."},
    {"positions_only", "mosaic", flag, "false", "", "", "Write the tile list and the report, and no image."},
});
// clang-format on

}  // namespace

std::span<const Parameter> mosaic_parameters() {
    return table;
}

}  // namespace fccd
