#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

constexpr std::string_view all = "volume.convert volume.filter volume.align";
constexpr std::string_view reading = "volume.convert volume.filter";

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"op", "volume.filter", text, "", "STEP,...", "", "The filters, in order: median, minimum, maximum, mean, gaussian, sharpen, edge or deconvolve. A step may have its own options, as in gaussian:sigma=1x2x2,median."},
    {"radius", "volume.filter", text, "1", "Z,Y,X", "voxels", "How far the box of median, minimum, maximum and mean reaches from its centre. One number stands for all three."},
    {"sigma", "volume.filter", text, "1", "Z,Y,X", "voxels", "Of gaussian and sharpen, and of a Gaussian PSF for deconvolve. One number stands for all three."},
    {"amount", "volume.filter", real, "1", "0..1000", "", "How many times sharpen adds the detail."},
    {"psf", "volume.filter", path, "", "", "", "For deconvolve: a TIFF stack with odd sides, centred, at the volume's voxel size."},
    {"iterations", "volume.filter", integer, "10", "1..1000", "", "Of Richardson-Lucy deconvolution."},
    {"level", reading, integer, "0", "0..100", "", "The level of the input's pyramid, from 0 for the largest. Sizes and the region are still given in the largest level's voxels."},
    {"region", reading, text, "", "Z0:Z1,Y0:Y1,X0:X1", "voxels", "The part to write, as NumPy slices it. It comes out as it would from the whole volume."},
    {"type", reading, choice, "auto", "auto|input|uint8|uint16|float32", "", "What to store, rounded and clamped. With auto, the input's type, or float32 once a filter has computed new values."},
    {"voxel", reading, text, "", "Z,Y,X", "um", "The size of a voxel, in place of what the input says."},
    {"dataset", all, text, "", "NAME", "", "The dataset of an HDF5 input, if it has several volumes."},
    {"compression", all, choice, "auto", "auto|fast|none", "", "With fast, zstd in Zarr and Deflate in TIFF. With auto, TIFF is not compressed, as Deflate takes longer than most filters."},
    {"chunk", all, integer, "64", "16..512", "voxels", "The side of the output's chunks, which are wider where they cannot be cubes. A multiple of 16."},
    {"block", all, text, "", "Z,Y,X", "voxels", "The size of a task's block, which is rounded up to whole chunks and changes no result. Without it, as --memory allows."},

    {"channel", "volume.align", integer, "0", "0..1000000", "", "The channel that is registered, from 0."},
    {"search", "volume.align", text, "", "Z,Y,X", "voxels", "How far the first search reaches. Without it, 5% of a tile's side. It widens by itself."},
    {"slab", "volume.align", integer, "32", "1..100000", "planes", "How many planes are correlated at once. It is raised to more than twice the search along z."},
    {"method", "volume.align", choice, "overlap", "overlap|none", "", "With none, the positions stay as given."},
    {"placement", "volume.align", choice, "least-squares", "least-squares|tree", "", "How the pairs give positions: all together, or along their maximum spanning tree."},
    {"blend", "volume.align", choice, "feather", "feather|mean|max|nearest", "", "What a voxel becomes where tiles overlap."},
    {"positions_only", "volume.align", flag, "false", "", "", "Write the tile list and the table of pairs, and no image."},
});
// clang-format on

}  // namespace

std::span<const Parameter> volume_parameters() {
    return table;
}

}  // namespace fccd
