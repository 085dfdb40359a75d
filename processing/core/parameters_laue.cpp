#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

constexpr std::string_view indexing = "laue.index";
constexpr std::string_view reading = "laue.peaks laue.index laue.calibrate";
constexpr std::string_view crystals = "laue.index laue.calibrate laue.simulate";
constexpr std::string_view scans = "laue.index laue.simulate";
constexpr std::string_view simulating = "laue.simulate";

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"out", "laue", path, "", "", "", "What to write: a .dat or .cor file for peaks, HDF5 for index, a .det file for calibrate, a folder for simulate."},
    {"overwrite", "laue", flag, "false", "", "", "Replace the output if it exists."},
    {"det", "laue", path, "", "", "", "The geometry: a LaueTools .det file, a geoN file, or the numbers DD,XCEN,YCEN,XBET,XGAM,PIXEL. A .cor or .fit file brings its own."},
    {"detector", reading, text, "", "ID", "", "Which detector of a geoN file, by ID or number, for images that do not name theirs."},
    {"phase", crystals, path, "", "PHASE,...", "", "The phases, separated by commas: CIF files, or built-in names such as Si, Ge, Cu or GaN."},
    {"energy", crystals, text, "5,22", "LOW,HIGH", "keV", "The band of the white beam."},

    {"frame", "laue.peaks laue.calibrate", integer, "0", "0..1000000000", "", "Which image of a file that holds several."},
    {"dataset", reading, text, "", "NAME", "", "Where an HDF5 file keeps its images, if not in one of the usual places."},
    {"region", reading, integer, "0", "0..1000", "", "Which region of an SPE 3 file."},
    {"transpose", reading, flag, "false", "", "", "Exchange the rows and columns of each image."},
    {"mask", reading, path, "", "", "", "A TIFF of the size of the stored images, not zero where pixels are to be left out."},
    {"saturation", reading, real, "0", "0..1e30", "counts", "Pixels at or above this are left out of fits. 0 takes the level from the file."},

    {"background_bin", reading, integer, "8", "0..256", "pixels", "The side of the bins in which the background is estimated. 0 subtracts none."},
    {"background_window", reading, integer, "3", "1..100", "bins", "The reach of the background filter to either side. Raise it for streaks that are wider."},
    {"background_sweeps", reading, integer, "10", "1..1000", "", "Sweeps of the background filter along each row and column."},
    {"background_rounds", reading, integer, "1", "1..10", "", "How often rows and columns are filtered in turn."},
    {"threshold_sigma", reading, real, "5", "1..10000", "", "A blob rises this many times the noise above the background."},
    {"threshold", reading, real, "0", "0..1e30", "counts", "If not 0, a blob rises this far above the background instead."},
    {"min_pixels", reading, integer, "3", "1..10000", "pixels", "The smallest blob."},
    {"min_separation", reading, real, "5", "0..1000", "pixels", "Maxima that are closer are one peak."},
    {"max_peaks", reading, integer, "2000", "1..20000", "", "Only this many of the highest maxima are fitted."},
    {"profile", reading, choice, "gaussian", "gaussian|lorentzian|pearson", "", "The shape that is fitted to each peak."},
    {"pearson_exponent", reading, real, "2.5", "0..20", "", "The exponent of the Pearson VII profile, from 1. With 0 it is fitted."},
    {"fit_box", reading, integer, "11", "5..101", "pixels", "The side of the box in which a peak is fitted. It grows for a peak that fills it."},
    {"fit_threads", reading, integer, "1", "1..256", "", "Threads that share the fits of one image. For a scan, --ranks gains more."},

    {"method", indexing, choice, "pairs", "pairs|triplets", "", "How orientations are proposed: by pairs of peaks and a vote, or by the slower search over triplets."},
    {"tolerance", indexing, real, "0.1", "0.005..1", "degrees", "How far a peak's plane normal may be from the predicted one. Raise it for streaked peaks."},
    {"brightest", indexing, integer, "20", "3..100", "peaks", "How many of the brightest free peaks propose orientations. Twice as many are tried before giving up."},
    {"min_score", indexing, real, "10", "1..10000", "", "A grain needs this score: -log10 of the chance that its peaks match by accident."},
    {"max_grains", indexing, integer, "50", "1..1000", "", "The most grains in one pattern."},
    {"suspect_strain", indexing, real, "2", "0..1000", "1e-3", "A grain with a larger strain component is flagged, as a wrong phase gives such strains."},
    {"tilt", scans, real, "40", "-180..180", "degrees", "The angle between the sample's surface and the beam. With a geoN file the default is 45."},
    {"stiffness", indexing, text, "", "C11,C12,C44", "GPa", "Elastic constants, which give the stress: 3 (cubic), 5 (hexagonal), 9 (orthorhombic), 21 or 36 numbers. Separate those of several phases with /."},
    {"free_surface", indexing, flag, "false", "", "", "Add the dilatation that leaves no stress along the surface normal."},

    {"scan", scans, text, "", "COLUMNSxROWS", "", "The images form a raster of this size, row by row."},
    {"step", scans, text, "1,1", "DX,DY", "", "The raster's steps, in the scan's unit."},
    {"snake", scans, flag, "false", "", "", "Every second row of the raster runs backwards."},
    {"positions", indexing, path, "", "", "", "A table of scan positions, with the columns: image number, x, y. Or x and y alone, in the order of the scan."},
    {"first_image", indexing, integer, "-1", "-1..1000000000000", "", "The number in the name of the scan's first file. -1 takes the lowest that is there."},
    {"pattern", indexing, text, "", "GLOB,...", "", "Which files of a folder to read. By default its images, or else its lists of peaks."},
    {"watch", indexing, flag, "false", "", "", "Go on reading the folder as it fills, until the scan is whole or this is interrupted."},
    {"idle", indexing, real, "0", "0..1000000", "s", "Stop watching when nothing has changed for this long. 0 means never."},
    {"resume", indexing, flag, "false", "", "", "Keep the points that the output holds, and do the rest."},
    {"lauetools", indexing, path, "", "", "", "A folder in which to write LaueTools' .dat, .cor and .fit files of every pattern."},
    {"prefix", indexing, text, "", "TEXT", "", "Serve the progress as PVs whose names start with this."},
    {"epics_interface", indexing, text, "127.0.0.1", "IP", "", "The address of this host on which to serve PVs."},
    {"access_file", indexing, path, "", "", "", "An EPICS access security file."},

    {"seed", simulating, integer, "1", "0..4294967295", "", "Fixes the sample and the noise."},
    {"grains", simulating, integer, "12", "1..100000", "", "Grains in the scanned area."},
    {"overlap", simulating, integer, "1", "1..100", "", "How many of the nearest grains each pattern shows."},
    {"strain", simulating, real, "0.5", "0..20", "1e-3", "The spread of each grain's strain components."},
    {"drop", simulating, real, "0.2", "0..1", "", "The share of spots that are left out."},
    {"strays", simulating, integer, "30", "0..10000", "", "Peaks in each image that belong to no grain."},
});
// clang-format on

}  // namespace

std::span<const Parameter> laue_parameters() {
    return table;
}

}  // namespace fccd
