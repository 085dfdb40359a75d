#include <array>

#include "processing/core/parameter_parts.h"

namespace fccd {
namespace {

using enum Parameter::Type;

constexpr std::string_view writers = "xpcs qmap photons average";
constexpr std::string_view mapping = "xpcs qmap serve";
constexpr std::string_view correlating = "xpcs serve";
constexpr std::string_view counting = "xpcs photons serve";
constexpr std::string_view fitting = "xpcs average serve";

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"out", writers, path, "", "", "", "The file to write."},
    {"overwrite", writers, flag, "false", "", "", "Replace the output if it exists."},
    {"xpcs", "serve", choice, "Off", "Off|On", "", "Correlate each acquisition while it runs. This needs a dark.", "Xpcs1:Enable"},

    {"qmap", correlating, path, "", "", "", "A qmap in either of pySimpleMask's layouts. Without one, it is made from the beam's centre, the distance and the energy.", "Xpcs1:QmapPath"},
    {"qmap_order", correlating, choice, "rows", "rows|columns", "", "With columns, the qmap's images are stored transposed, as some old ones are.", "Xpcs1:QmapOrder"},
    {"geometry", "qmap", text, "", "COLUMNSxROWS", "", "Size of the image. Not needed with --dark."},
    {"dark", "qmap", path, "", "", "", "A dark file or a run, whose bad pixels are left out."},
    {"beam_x", mapping, real, "479.5", "-1000000..1000000", "pixels", "The column of the direct beam, which may be off the chip. Pixel centres are whole numbers.", "Xpcs1:BeamX"},
    {"beam_y", mapping, real, "479.5", "-1000000..1000000", "pixels", "The row of the direct beam.", "Xpcs1:BeamY"},
    {"distance", mapping, real, "0", "0..1000", "m", "From the sample to the sensor. 0 means not set.", "Xpcs1:Distance"},
    {"energy", mapping, real, "0", "0..1000", "keV", "Photon energy. 0 means not set.", "Xpcs1:Energy"},
    {"pixel_size", mapping, real, "30", "0.1..10000", "um", "The side of a pixel.", "Xpcs1:PixelSize"},
    {"two_theta", mapping, real, "0", "-180..180", "degrees", "The angle of the detector's arm, towards higher columns. The beam's centre is as measured at 0.", "Xpcs1:TwoTheta"},
    {"q_min", mapping, real, "0", "0..1000", "1/A", "The inner edge of the first ring. 0 means the least q of any unmasked pixel.", "Xpcs1:QMin"},
    {"q_max", mapping, real, "0", "0..1000", "1/A", "The outer edge of the last ring. 0 means the greatest q of any unmasked pixel.", "Xpcs1:QMax"},
    {"rings", mapping, integer, "16", "1..2048", "", "Dynamic bins along q. Each gives one g2 curve in each sector.", "Xpcs1:Rings"},
    {"sectors", mapping, integer, "1", "1..360", "", "Dynamic bins around the beam.", "Xpcs1:Sectors"},
    {"subrings", mapping, integer, "10", "1..1000", "", "Static bins along q in each dynamic bin.", "Xpcs1:Subrings"},
    {"subsectors", mapping, integer, "1", "1..360", "", "Static bins around the beam in each dynamic bin.", "Xpcs1:Subsectors"},
    {"spacing", mapping, choice, "linear", "linear|log", "", "Whether the rings are even in q, or in its logarithm.", "Xpcs1:Spacing"},
    {"mask", mapping, text, "", "SHAPE;...", "", "Pixels to leave out, as in: rect X0 Y0 X1 Y1; circle X Y RADIUS. Also applies to a qmap from a file.", "Xpcs1:Mask"},

    {"first_frame", "xpcs", integer, "0", "0..1000000000", "frames", "The first frame to use, counted from 0."},
    {"frames", "xpcs", integer, "0", "0..1000000000", "frames", "How many frame numbers to use, arrived or not. 0 means all."},
    {"follow", "xpcs", flag, "false", "", "", "Keep reading a run that is being written, until it is closed."},
    {"frame_time", "xpcs", real, "0", "0..86400", "s", "The time from one frame to the next. 0 takes it from the frames' timestamps."},
    {"delays_per_level", correlating, integer, "4", "1..16", "", "Delays in each doubling of the delay.", "Xpcs1:DelaysPerLevel"},
    {"average", correlating, integer, "1", "1..1000000", "frames", "Average this many frames into one first.", "Xpcs1:Average"},
    {"stride", correlating, integer, "1", "1..1000000", "", "Then keep one in this many.", "Xpcs1:Stride"},
    {"flat_field", correlating, path, "", "", "", "A TIFF image by which each frame is multiplied. Pixels where it is not positive are left out.", "Xpcs1:FlatFieldPath"},
    {"normalise", correlating, choice, "none", "none|flux", "", "With flux, each frame is divided by its mean, which takes the beam's flicker out of g2.", "Xpcs1:Normalise"},
    {"veto_below", correlating, real, "0", "0..1000000", "", "Leave out a frame whose mean pixel is under this, as when the beam is lost. 0 means never.", "Xpcs1:VetoBelow"},
    {"veto_above", correlating, real, "0", "0..1000000", "", "Leave out a frame whose mean pixel is over this. 0 means never.", "Xpcs1:VetoAbove"},
    {"drift_limit", correlating, real, "0.05", "0..100", "", "Raise the alarm when a bin's intensity strays from its mean by this share, beyond its noise.", "Xpcs1:DriftLimit"},
    {"two_time", "xpcs", text, "", "BIN,...", "", "The dynamic bins that get a two-time map, as in 2,5-7, or all."},
    {"two_time_size", "xpcs", integer, "4096", "32..32768", "", "The most rows of a two-time map. Frames are averaged in pairs, again and again, to fit."},
    {"two_time_mib", "xpcs", integer, "2048", "1..1000000", "MiB", "The most memory for all two-time maps, which may make them smaller still."},
    {"two_time", "serve", text, "1", "BIN,...", "", "The dynamic bins that get a two-time map, as in 2,5-7, or all.", "Xpcs1:TwoTimeBins"},
    {"two_time_size", "serve", integer, "512", "32..1024", "", "The most rows of a two-time map. Frames are averaged in pairs, again and again, to fit.", "Xpcs1:TwoTimeSize"},
    {"two_time_mib", "serve", integer, "128", "1..1000000", "MiB", "The most memory for all two-time maps, which may make them smaller still.", "Xpcs1:TwoTimeMemory"},

    {"fit", fitting, choice, "single", "single|stretched|double", "", "The exponential to fit to each g2 curve.", "Xpcs1:Fit"},
    {"fit_limits", fitting, text, "", "NAME=VALUE,...", "", "Fixes or bounds values of the fit, as in baseline=1,stretch=0.5..2. The names are baseline, contrast, time, stretch, time2, stretch2 and fraction.", "Xpcs1:FitLimits"},
    {"outlier_limit", "average", real, "3", "1..1000000", "", "Reject a run that is this many times further from the median curves than the typical run is."},

    {"photons", correlating, choice, "Off", "Off|On", "", "Count photons in each frame before correlating.", "Xpcs1:Photons"},
    {"adu_per_photon", counting, real, "0", "0..65535", "counts", "What one photon gives. With 0, each cluster keeps its sum.", "Xpcs1:AduPerPhoton"},
    {"photon_seed_min", counting, real, "30", "0..1000000", "counts", "The least value of a cluster's brightest pixel.", "Xpcs1:PhotonSeedMin"},
    {"photon_seed_max", counting, real, "1000000", "0..1000000", "counts", "That pixel must be under this.", "Xpcs1:PhotonSeedMax"},
    {"photon_pixels", counting, integer, "3", "1..9", "", "A cluster is this many of the brightest among the 3x3 pixels.", "Xpcs1:PhotonPixels"},
    {"photon_sum_min", counting, real, "0", "0..1000000", "counts", "The least sum of a cluster.", "Xpcs1:PhotonSumMin"},
    {"photon_sum_max", counting, real, "1000000", "0..1000000", "counts", "The sum must be under this.", "Xpcs1:PhotonSumMax"},
    {"photon_spread_min", counting, real, "0", "0..1000000", "counts", "The least standard deviation of a cluster's pixels.", "Xpcs1:PhotonSpreadMin"},
    {"photon_spread_max", counting, real, "1000000", "0..1000000", "counts", "That must be under this.", "Xpcs1:PhotonSpreadMax"},
    {"photon_ties", counting, choice, "first", "first|both", "", "Which of two equal neighbours counts. csxtools counts both.", "Xpcs1:PhotonTies"},
    {"histogram", "photons", path, "", "", "", "A CSV file for the histogram of the clusters' sums."},
    {"ranks", "photons", integer, "1", "1..256", "", "MPI ranks to start on this host. Ignored under mpiexec or a batch system."},
    {"rank_timeout", "photons", real, "20", "0.5..86400", "s", "End the job when a rank is silent, or spends on one frame, for this long."},
});
// clang-format on

}  // namespace

std::span<const Parameter> xpcs_parameters() {
    return table;
}

}  // namespace fccd
