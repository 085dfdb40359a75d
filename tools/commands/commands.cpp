#include "tools/commands/commands.h"

#include <array>

namespace fccd {
namespace {

// clang-format off
constexpr auto camera_commands = std::to_array<Command>({
    {"dark", "[CAPTURE]", run_dark, "Make the dark, noise and bad-pixel images, from a capture or from the network."},
    {"replay", "CAPTURE", run_acquire, "Reduce a pcap or pcapng capture into a run file."},
    {"acquire", "", run_acquire, "Take one live run. Prints 'listening' on standard error when it is ready."},
    {"record", "", run_record, "Save the packets that arrive as a pcap file."},
    {"serve", "", run_serve, "The daemon: owns the camera, and takes run after run as EPICS says. Prints 'listening' when it is ready.", true},
    {"view", "[FILE]", run_view, "The viewer: on a file, or with --attach on a daemon, near or far.", true},
    {"camera", "ACTION", run_camera, "Control the camera from a shell. ACTION is status, power-up, power-down, sensor-off, sensor-on, or load for the files given."},
    {"emulate", "", run_emulate, "Play the camera, to a socket (--to), into a capture (--out), or as its registers say (--control)."},
    {"info", "FILE", run_info, "Summarise a run file or a dark file, also while it is being written."},
    {"export", "FILE", run_export, "Convert a run file."},
    {"repair", "FILE", run_repair, "Turn the file of a killed run into a plain one, in place unless --out is given."},
    {"doctor", "", run_doctor, "Check whether this host is fit for line rate, and say how to cure what is not."},
    {"reference", "", run_reference, "Print the reference of all commands, settings, counters and PVs, as Markdown."},
});
// clang-format on

}  // namespace

std::span<const Command> commands() {
    static const std::vector<Command> all = [] {
        std::vector<Command> joined{camera_commands.begin(), camera_commands.end()};
        for (const std::span<const Command> part :
             {xpcs_commands(), laue_commands(), mosaic_commands(), warp_commands(), volume_commands(),
              render_commands(), features_commands()}) {
            joined.insert(joined.end(), part.begin(), part.end());
        }
        return joined;
    }();
    return all;
}

}  // namespace fccd
