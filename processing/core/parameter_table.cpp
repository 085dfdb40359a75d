#include "processing/core/parameter_table.h"

#include <algorithm>
#include <array>

#include "processing/core/error.h"
#include "processing/core/parameter_parts.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

using enum Parameter::Type;

constexpr std::string_view camera = "dark replay acquire emulate serve";
constexpr std::string_view engine = "dark replay acquire serve xpcs laue.index mosaic warp volume features.";
constexpr std::string_view imaging = "mosaic warp volume.convert volume.filter volume.align";
constexpr std::string_view jobs = "dark replay acquire";
constexpr std::string_view runs = "replay acquire";
constexpr std::string_view reducing = "replay acquire serve";
constexpr std::string_view control = "serve camera";
constexpr std::string_view live = "dark acquire record serve";
constexpr std::string_view writers = "dark replay acquire record emulate export repair";

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"geometry", camera, text, "", "COLUMNSxROWS", "", "Size of the image as stored, such as 960x960, or 1152x960 with two overscan columns a channel."},
    {"extra_bytes", camera, integer, "0", "-65536..65536", "bytes", "How much longer the camera's timing file makes each frame than its geometry needs. Pixels that a negative value cuts off are unknown.", "cam1:ExtraBytes"},
    {"frames", "dark replay acquire record emulate", integer, "0", "0..1000000000", "frames", "Stop after this many frame numbers, arrived or not. 0 means at the end of the capture, or when interrupted."},
    {"skip_frames", "dark replay acquire serve", integer, "0", "0..100000", "frames", "Frames to leave out at the start, such as the over-exposed first ones of frame-store mode.", "cam1:FrameStr"},
    {"exposure", jobs, real, "0", "0..86400", "s", "The camera's exposure time, which is recorded and compared with the dark's. 0 means unknown."},
    {"out", writers, path, "", "", "", "The file to write."},
    {"overwrite", writers, flag, "false", "", "", "Replace the output if it exists."},

    {"dark", reducing, path, "", "", "", "The dark file, or an earlier run whose dark to use. Raw storage needs none.", "Dark1:FilePath"},
    {"sigma", reducing, real, "4", "0..1000", "", "Keep a pixel when it is this many times its noise above its dark.", "Sparse1:Sigma"},
    {"storage", runs, choice, "sparse", "sparse|dense|raw", "", "What to keep: pixels over the threshold, whole dark-subtracted images, or the camera's own words."},
    {"multiplier_x4", reducing, integer, "4", "1..64", "", "Multiplier of the middle gain range.", "Dark1:MultiplierX4"},
    {"multiplier_x8", reducing, integer, "8", "1..64", "", "Multiplier of the coarsest gain range.", "Dark1:MultiplierX8"},
    {"snapshot_every", reducing, integer, "1000", "0..1000000000", "frames", "In a sparse run, also keep one raw image in this many, as thresholding cannot be undone. 0 keeps none.", "Sparse1:SnapshotEvery"},
    {"dark_max_age", reducing, real, "12", "0..1000000", "h", "Warn if the dark and the run are further apart than this.", "Dark1:MaxAge"},
    {"roll_frames", reducing, integer, "0", "0..1000000000", "frames", "Start a new numbered file after this many frames. 0 means never.", "Sparse1:RollFrames"},
    {"roll_mib", runs, integer, "0", "0..100000000", "MiB", "Start a new numbered file once this much pixel data, counted before compression, is stored. 0 means never."},
    {"extend", "dark", path, "", "", "", "An earlier dark file, whose gain ranges are kept where these frames do not measure them."},

    {"listen", live, text, "127.0.0.1:49201", "IP:PORT", "", "The address of this host that the camera sends to. Port 0 picks a free one."},
    {"camera", "dark acquire record serve camera", text, "", "IP[:PORT]", "", "The camera's data address (port 49203 unless given). If set, its stream is opened and no other host is heard."},
    {"trigger", "dark acquire record", choice, "internal", "internal|external", "", "With an external trigger silence is normal, and never ends a run."},
    {"timeout", live, real, "10", "0.1..86400", "s", "End the run once a camera that was sending has been silent for this long, and for 2.5 frame periods."},
    {"socket_mib", "dark acquire record serve doctor", real, "256", "0.01..1000", "MiB", "The socket buffer to ask the kernel for."},
    {"ring_mib", live, integer, "512", "1..1000000", "MiB", "Memory for frames that have arrived and wait their turn."},
    {"queue_mib", "acquire serve", integer, "512", "1..1000000", "MiB", "The most memory for data that waits for the disk."},
    {"ranks", engine, integer, "1", "1..256", "", "MPI ranks to start on this host. Ignored under mpiexec or a batch system."},
    {"rank_timeout", engine, real, "20", "0.5..86400", "s", "End the job when a rank is silent, or spends on one frame, for this long."},

    {"prefix", "serve", text, "FCCD:", "TEXT", "", "What every PV's name starts with."},
    {"data_root", "serve", path, ".", "", "", "The folder under which every file that a PV names must lie. It must exist."},
    {"epics_interface", control, text, "127.0.0.1", "IP", "", "The address of this host on which to serve PVs. With any other than loopback, outside PVs are looked for on the network too."},
    {"access_file", "serve", path, "", "", "", "An EPICS access security file. The PVs that power or configure the camera are in its group HARDWARE."},
    {"saved_pvs", "serve", text, "", "PV,...", "", "Outside PVs, such as the ring current, whose values go into each file."},
    {"gui", "serve", flag, "false", "", "", "Open the viewer in the daemon's own process."},
    {"emulate", "serve", flag, "false", "", "", "Bring an emulated camera, powered and ready."},
    {"exposure", "serve", real, "0.001", "0..40000", "s", "Exposure time.", "cam1:AcquireTime"},
    {"period", "serve", real, "0.01", "0..86400", "s", "Time from one frame to the next, with the internal trigger.", "cam1:AcquirePeriod"},
    {"dark_frames", "serve", integer, "100", "2..65535", "frames", "Dark frames to take in each gain range.", "Dark1:NumFrames"},

    {"control", control, text, "", "IP[:PORT]", "", "The camera's control address (port 49200 unless given). Without it, serve only receives."},
    {"firmware", control, path, "", "", "", "The frame FPGA's .bit file.", "cam1:FirmwarePath"},
    {"timing", control, path, "", "", "", "The timing file.", "cam1:ClockPath"},
    {"fcric", control, path, "", "", "", "The fCRIC file.", "cam1:FCRICPath"},
    {"bias", control, path, "", "", "", "The bias file of this very sensor.", "cam1:BiasPath"},
    {"clock", control, choice, "125 MHz", "125 MHz|200 MHz|250 MHz|125 MHz Cust|200 MHz Cust|250 MHz Cust", "", "The clock that the timing file was made for: fixed, or programmed (Cust).", "cam1:FClk"},
    {"exposure_tick", control, real, "10", "0.001..1000", "us", "One count of the exposure register. Some sites have 20 at 200 MHz, and 31.25 at 125 MHz."},
    {"temperature_pvs", control, text, "", "PV,...", "", "The sensor's temperatures in degrees C. Unless all are at or below 0, the head gets no power and no bias."},
    {"supply_pvs", control, text, "", "PV,PV,PV", "", "The voltages of the head's 4, 15 and 30 V supplies. Unless each is within 5%, bias stays off."},
    {"supply_switch_pv", control, text, "", "PV", "", "Set to 1 and 0 to switch those supplies. Without it, fccd waits a minute for someone to do so."},
    {"shutter_pv", "serve", text, "", "PV", "", "Set to 0 while darks are taken, and then back to what it was."},
    {"wait_scale", control, real, "1", "0..10", "", "Multiplies the waits between the steps of powering. Under 1 only for an emulator on loopback."},

    {"control", "emulate", text, "", "IP:PORT", "", "Answer as the camera's registers here, take firmware on PORT+2 and open the stream on PORT+3. Port 0 picks free ones."},
    {"powered", "emulate", flag, "false", "", "", "With --control, start powered and biased."},
    {"temperature", "emulate", real, "-20", "-200..100", "C", "With --control, the sensor's true temperature."},
    {"to", "emulate", text, "", "IP:PORT", "", "Where to send the packets."},
    {"fps", "emulate", real, "100", "0.001..1000000", "frames/s", "Frame rate."},
    {"scene", "emulate serve", choice, "hits", "dark|hits|speckle|laue", "", "What the sensor sees: nothing, random hits in a loop of prepared frames, diffusing speckle with a known g2, or the Laue patterns of a scan over silicon grains."},
    {"occupancy", "emulate serve", real, "0.125", "0..1", "", "The share of pixels that a photon hits in each frame."},
    {"seed", "emulate serve", integer, "1", "0..4294967295", "", "Fixes the sensor and all random choices. A dark and a run with one seed belong together."},
    {"gain", "emulate", choice, "auto", "auto|x4|x8|cycle", "", "Force a gain range. With cycle, successive frames step through all three."},
    {"first_number", "emulate", integer, "0", "0..65535", "", "The camera's number for the first frame."},
    {"speckle_modes", "emulate serve", integer, "4", "1..16", "", "Coherent modes. The contrast is one over this."},
    {"speckle_decay", "emulate serve", real, "0.05", "0..10", "1/frame", "Decay rate of the field 480 pixels from the centre. It grows with the square of the distance."},
    {"faults", "emulate serve", text, "", "FAULT,...", "", "Faults to inject, such as drop@5:10,skip@7+3,loss=0.001. See docs/emulator.md."},

    {"attach", "view", text, "", "PREFIX", "", "Operate the daemon whose PVs start with this, such as FCCD:."},
    {"host", "view", text, "", "HOST[:PORT]", "", "Where that daemon runs. Without it, EPICS_CA_ADDR_LIST says, or else it is this host."},
    {"screenshot", "view", path, "", "", "", "Save the window as a PNG file once it has a picture, and end. This needs no display."},
    {"overwrite", "view", flag, "false", "", "", "Replace the screenshot if it exists."},

    {"report", "xpcs average", path, "", "", "", "Also draw the result on one page, as this PNG file."},

    {"out", imaging, path, "", "", "", "The image to write: OME-Zarr if it ends in .zarr, and OME-TIFF if in .tif."},
    {"overwrite", imaging, flag, "false", "", "", "Replace the output if it exists."},
    {"zarr_version", imaging, choice, "0.4", "0.4|0.5", "", "The version of OME-Zarr to write. Older programs read only 0.4."},
    {"compression", "mosaic warp", choice, "fast", "fast|none", "", "With fast, zstd in Zarr and Deflate in TIFF."},
    {"chunk", "mosaic warp", integer, "512", "16..4096", "pixels", "The side of the output's chunks. A multiple of 16."},
    {"memory", "mosaic warp volume", text, "2GiB", "SIZE", "", "The most memory for each rank, as in 512MiB or 4GB."},

    {"to", "export", choice, "", "dense|tiff|imm|png", "", "The format: dense HDF5, a TIFF stack, sparse IMM, or a picture of the mean image."},
    {"listen", "doctor", text, "127.0.0.1:49201", "IP:PORT", "", "The address whose network interface to check."},
    {"folder", "doctor", path, ".", "", "", "The folder whose disk to check."},
});
// clang-format on

constexpr std::size_t most_added_rows = 1024;

std::vector<Parameter>& rows() {
    static std::vector<Parameter> all = [] {
        std::vector<Parameter> joined{table.begin(), table.end()};
        for (const std::span<const Parameter> part :
             {xpcs_parameters(), laue_parameters(), mosaic_parameters(), warp_parameters(),
              volume_parameters(), render_parameters(), features_parameters()}) {
            joined.insert(joined.end(), part.begin(), part.end());
        }
        joined.reserve(joined.size() + most_added_rows);  // so that no row ever moves
        return joined;
    }();
    return all;
}

}  // namespace

bool Parameter::applies_to(std::string_view command) const {
    std::string dotted{command};
    std::ranges::replace(dotted, ' ', '.');
    const std::string_view group = command.substr(0, command.find(' '));
    return std::ranges::any_of(split(commands, " "), [&](std::string_view each) {
        return each == dotted || each == group ||
               (each.ends_with('.') && each.substr(0, each.size() - 1) == command);
    });
}

std::pair<std::string_view, std::string_view> Parameter::limits() const {
    const std::size_t dots = range.find("..");
    return {range.substr(0, dots), range.substr(dots + 2)};
}

std::string Parameter::flag() const {
    std::string result = "--" + std::string{name};
    std::ranges::replace(result, '_', '-');
    return result;
}

std::string Parameter::form() const {
    if (type == Type::integer || type == Type::real) {
        return "N";
    }
    return std::string{type == Type::path ? "PATH" : range};
}

std::span<const Parameter> parameter_table() {
    return rows();
}

void add_parameters(std::span<const Parameter> added) {
    for (const Parameter& row : added) {
        if (std::ranges::contains(rows(), row.name, &Parameter::name) ||
            std::ranges::count(added, row.name, &Parameter::name) > 1) {
            throw InputError{"a plug-in has the setting {}, which is taken. Rename it", row.flag()};
        }
    }
    if (rows().size() + added.size() > rows().capacity()) {
        throw InputError{"the plug-ins have over {} settings in all. Load fewer", most_added_rows};
    }
    rows().insert(rows().end(), added.begin(), added.end());
}

}  // namespace fccd
