#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

// The settings of each kind, built in or not, join the table when it is loaded.
// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"kind", "features.", text, "lbp", "KIND,...", "", "What to measure: lbp, surf, or a plug-in by its name or the path of its file."},
    {"plugins", "serve", text, "", "KIND,...", "", "What to measure on live frames: lbp, surf, or a plug-in by its name or the path of its file."},
    {"device", "features.", choice, "cpu", "cpu|gpu|both", "", "Where to compute. With both, each takes more images whenever it is free. Untried on a real GPU."},
    {"resize", "features.", text, "", "COLUMNSxROWS", "pixels", "Resize every image first."},
    {"window", "features. serve", text, "", "LOW,HIGH", "", "For SURF, and any plug-in that takes bytes: the values that become 0 and 255 in images of over 8 bits. Without it, each image's least and greatest."},
    {"resume", "features.", flag, "false", "", "", "Keep the images that --out has already, and do the others."},
    {"out", "features.", path, "", "", "", "The HDF5 file to write."},
    {"out", "features.search", path, "", "", "", "Also draw the images that were found, as this PNG file."},
    {"out", "features.cluster", path, "", "", "", "The folder to make, for clusters.csv and a contact sheet of each cluster."},
    {"overwrite", "features", flag, "false", "", "", "Replace the output if it exists."},
    {"by", "features.search features.cluster", text, "", "KIND", "", "The kind to compare images by, if the file has several. Without it, the first."},
    {"top", "features.search", integer, "10", "1..1000", "images", "How many to find."},
    {"frame", "features.search", integer, "0", "0..1000000000", "", "The frame to look for, from 0, if IMAGE is a run or a TIFF stack."},
    {"clusters", "features.cluster", integer, "8", "1..256", "", "The k of k-means."},
    {"sheet_images", "features.cluster", integer, "48", "0..1000", "images", "How many each contact sheet shows, of those nearest to the centre. 0 draws none."},
    {"seed", "features.cluster", integer, "1", "0..4294967295", "", "Fixes the random starts."},
});
// clang-format on

}  // namespace

std::span<const Parameter> features_parameters() {
    return table;
}

}  // namespace fccd
