#include "processing/core/parameter_table.h"

#include <algorithm>
#include <array>

#include "processing/core/text.h"

namespace fccd {
namespace {

using enum Parameter::Type;

constexpr std::string_view camera = "dark replay acquire emulate";
constexpr std::string_view engine = "dark replay acquire";
constexpr std::string_view runs = "replay acquire";
constexpr std::string_view live = "dark acquire record";
constexpr std::string_view writers = "dark replay acquire record emulate export repair";

// clang-format off
constexpr auto table = std::to_array<Parameter>({
    {"geometry", camera, text, "", "COLUMNSxROWS", "", "Size of the image as stored, such as 960x960, or 1152x960 with two overscan columns a channel."},
    {"extra_bytes", camera, integer, "0", "-65536..65536", "bytes", "How much longer the camera's timing file makes each frame than its geometry needs. Pixels that a negative value cuts off are unknown."},
    {"frames", "dark replay acquire record emulate", integer, "0", "0..1000000000", "frames", "Stop after this many frame numbers, arrived or not. 0 means at the end of the capture, or when interrupted."},
    {"skip_frames", engine, integer, "0", "0..100000", "frames", "Frames to leave out at the start, such as the over-exposed first ones of frame-store mode."},
    {"exposure", engine, real, "0", "0..86400", "s", "The camera's exposure time, which is recorded and compared with the dark's. 0 means unknown."},
    {"out", writers, path, "", "", "", "The file to write."},
    {"overwrite", writers, flag, "false", "", "", "Replace the output if it exists."},

    {"dark", runs, path, "", "", "", "The dark file, or an earlier run whose dark to use. Raw storage needs none."},
    {"sigma", runs, real, "4", "0..1000", "", "Keep a pixel when it is this many times its noise above its dark."},
    {"storage", runs, choice, "sparse", "sparse|dense|raw", "", "What to keep: pixels over the threshold, whole dark-subtracted images, or the camera's own words."},
    {"multiplier_x4", runs, integer, "4", "1..64", "", "Multiplier of the middle gain range."},
    {"multiplier_x8", runs, integer, "8", "1..64", "", "Multiplier of the coarsest gain range."},
    {"snapshot_every", runs, integer, "1000", "0..1000000000", "frames", "In a sparse run, also keep one raw image in this many, as thresholding cannot be undone. 0 keeps none."},
    {"dark_max_age", runs, real, "12", "0..1000000", "h", "Warn if the dark and the run are further apart than this."},
    {"roll_frames", runs, integer, "0", "0..1000000000", "frames", "Start a new numbered file after this many frames. 0 means never."},
    {"roll_mib", runs, integer, "0", "0..100000000", "MiB", "Start a new numbered file once this much pixel data, counted before compression, is stored. 0 means never."},
    {"extend", "dark", path, "", "", "", "An earlier dark file, whose gain ranges are kept where these frames do not measure them."},

    {"listen", live, text, "127.0.0.1:49201", "IP:PORT", "", "The address of this host that the camera sends to. Port 0 picks a free one."},
    {"camera", live, text, "", "IP[:PORT]", "", "The camera's data address (port 49203 unless given). If set, its stream is opened and no other host is heard."},
    {"trigger", live, choice, "internal", "internal|external", "", "With an external trigger silence is normal, and never ends a run."},
    {"timeout", live, real, "10", "0.1..86400", "s", "End the run once a camera that was sending has been silent for this long, and for 2.5 frame periods."},
    {"socket_mib", "dark acquire record doctor", real, "256", "0.01..1000", "MiB", "The socket buffer to ask the kernel for."},
    {"ring_mib", live, integer, "512", "1..1000000", "MiB", "Memory for frames that have arrived and wait their turn."},
    {"queue_mib", "acquire", integer, "512", "1..1000000", "MiB", "The most memory for data that waits for the disk."},
    {"ranks", engine, integer, "1", "1..256", "", "MPI ranks to start on this host. Ignored under mpiexec or a batch system."},
    {"rank_timeout", engine, real, "20", "0.5..86400", "s", "End the job when a rank is silent, or spends on one frame, for this long."},

    {"to", "emulate", text, "", "IP:PORT", "", "Where to send the packets."},
    {"fps", "emulate", real, "100", "0.001..1000000", "frames/s", "Frame rate."},
    {"scene", "emulate", choice, "hits", "dark|hits|speckle", "", "What the sensor sees: nothing, random hits in a loop of prepared frames, or diffusing speckle with a known g2."},
    {"occupancy", "emulate", real, "0.125", "0..1", "", "The share of pixels that a photon hits in each frame."},
    {"seed", "emulate", integer, "1", "0..4294967295", "", "Fixes the sensor and all random choices. A dark and a run with one seed belong together."},
    {"gain", "emulate", choice, "auto", "auto|x4|x8|cycle", "", "Force a gain range. With cycle, successive frames step through all three."},
    {"first_number", "emulate", integer, "0", "0..65535", "", "The camera's number for the first frame."},
    {"speckle_modes", "emulate", integer, "4", "1..16", "", "Coherent modes. The contrast is one over this."},
    {"speckle_decay", "emulate", real, "0.05", "0..10", "1/frame", "Decay rate of the field 480 pixels from the centre. It grows with the square of the distance."},
    {"faults", "emulate", text, "", "FAULT,...", "", "Faults to inject, such as drop@5:10,skip@7+3,loss=0.001. See docs/emulator.md."},

    {"to", "export", choice, "", "dense|tiff|png", "", "The format: dense HDF5, a TIFF stack, or a picture of the mean image."},
    {"listen", "doctor", text, "127.0.0.1:49201", "IP:PORT", "", "The address whose network interface to check."},
    {"folder", "doctor", path, ".", "", "", "The folder whose disk to check."},
});
// clang-format on

}  // namespace

bool Parameter::applies_to(std::string_view command) const {
    return std::ranges::contains(split(commands, " "), command);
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
    return table;
}

}  // namespace fccd
