#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "processing/core/settings.h"
#include "processing/core/stage.h"
#include "tools/summary.h"

namespace fccd {

class MPIFCCD;
namespace gui {
struct DisplayFigures;
}

struct Invocation {
    const Settings& settings;
    /// The file or the word after the command. Empty if there was none.
    std::filesystem::path input;
    MPIFCCD& engine;
    const StopFlag& stop;
    /// All of them, for a command that takes several.
    std::vector<std::filesystem::path> inputs{};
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
Summary run_view(const Invocation& call);

/// Refuses the name that --report gives, if any, before the work starts.
void check_report_name(const Invocation& call);
/// Draws a result file as the viewer shows it, if --report asks for that.
void write_report(const Invocation& call, const std::filesystem::path& result);
void add_display_figures(Summary& summary, const gui::DisplayFigures& figures);

struct Command {
    /// One word, or two as in "laue index".
    std::string_view name;
    /// What the file after the command is called: in brackets if it is optional, and followed by "..." if
    /// there may be several. Empty if it takes none.
    std::string_view input;
    Summary (*run)(const Invocation&);
    std::string_view help;
    /// Once --prefix or --attach is given.
    bool uses_epics = false;
};

[[nodiscard]] std::span<const Command> commands();
[[nodiscard]] std::span<const Command> xpcs_commands();
[[nodiscard]] std::span<const Command> laue_commands();
[[nodiscard]] std::span<const Command> mosaic_commands();
[[nodiscard]] std::span<const Command> warp_commands();
[[nodiscard]] std::span<const Command> volume_commands();
[[nodiscard]] std::span<const Command> render_commands();
[[nodiscard]] std::span<const Command> features_commands();

}  // namespace fccd
