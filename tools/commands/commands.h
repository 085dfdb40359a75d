#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string_view>

#include "processing/core/settings.h"
#include "processing/core/stage.h"
#include "tools/summary.h"

namespace fccd {

class MPIFCCD;

struct Invocation {
    const Settings& settings;
    /// The file or the word after the command. Empty if there was none.
    std::filesystem::path input;
    MPIFCCD& engine;
    const StopFlag& stop;
};

Summary run_acquire(const Invocation& call);
Summary run_camera(const Invocation& call);
Summary run_dark(const Invocation& call);
Summary run_doctor(const Invocation& call);
Summary run_emulate(const Invocation& call);
Summary run_export(const Invocation& call);
Summary run_info(const Invocation& call);
Summary run_record(const Invocation& call);
Summary run_reference(const Invocation& call);
Summary run_repair(const Invocation& call);
Summary run_serve(const Invocation& call);

struct Command {
    std::string_view name;
    /// What the file after the command is called, in brackets if it is optional. Empty if it takes none.
    std::string_view input;
    Summary (*run)(const Invocation&);
    std::string_view help;
};

// clang-format off
inline constexpr auto commands = std::to_array<Command>({
    {"dark", "[CAPTURE]", run_dark, "Make the dark, noise and bad-pixel images, from a capture or from the network."},
    {"replay", "CAPTURE", run_acquire, "Reduce a pcap or pcapng capture into a run file."},
    {"acquire", "", run_acquire, "Take one live run. Prints 'listening' on standard error when it is ready."},
    {"record", "", run_record, "Save the packets that arrive as a pcap file."},
    {"serve", "", run_serve, "The daemon: owns the camera, and takes run after run as EPICS says. Prints 'listening' when it is ready."},
    {"camera", "ACTION", run_camera, "Control the camera from a shell. ACTION is status, power-up, power-down, or load for the files given."},
    {"emulate", "", run_emulate, "Play the camera, to a socket (--to), into a capture (--out), or as its registers say (--control)."},
    {"info", "FILE", run_info, "Summarise a run file or a dark file, also while it is being written."},
    {"export", "FILE", run_export, "Convert a run file."},
    {"repair", "FILE", run_repair, "Turn the file of a killed run into a plain one, in place unless --out is given."},
    {"doctor", "", run_doctor, "Check whether this host is fit for line rate, and say how to cure what is not."},
    {"reference", "", run_reference, "Print the reference of all commands, settings, counters and PVs, as Markdown."},
});
// clang-format on

}  // namespace fccd
