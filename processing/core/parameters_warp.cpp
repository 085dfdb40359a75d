#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"points", "warp", path, "", "", "", "The control points, as BigWarp exports its landmarks."},
    {"point_unit", "warp", choice, "image", "image|pixel|nm|um|mm", "", "The unit of the points. With image, as in BigWarp: that of each image's pixel size, or pixels if it states none."},
    {"fixed", "warp", path, "", "", "", "The image that the fixed points are in, such as an atlas. The output takes its size and pixel size, and otherwise the input's."},
    {"scale", "warp", real, "1", "0.001..1000", "", "Output pixels along one pixel of the fixed image."},
    {"size", "warp", text, "", "COLUMNSxROWS", "pixels", "The size of the output, if it is not to cover the fixed image."},
    {"method", "warp", choice, "polynomial", "polynomial|tps", "", "Weighted least-squares polynomials, which pass near the points, or a thin-plate spline, which passes through them as BigWarp's does."},
    {"degree", "warp", integer, "2", "1..4", "", "The degree of the polynomials. They need 3, 6, 10 or 15 points."},
    {"delta", "warp", real, "1", "1e-6..1e18", "px^2", "A point weighs 1/sqrt(delta + distance^2). A large value gives one polynomial for the whole image."},
    {"interpolation", "warp", choice, "bilinear", "bilinear|nearest", "", "How the input is sampled. Use nearest for labels."},
    {"scheduler", "warp", choice, "odm", "odm|sm|atsp", "", "The order in which tiles are read. All give the same pixels."},
    {"dry_run", "warp", flag, "false", "", "", "Check the points and count the tile reads, without reading pixels or writing the output."},
});
// clang-format on

}  // namespace

std::span<const Parameter> warp_parameters() {
    return table;
}

}  // namespace fccd
