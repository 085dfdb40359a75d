#include "processing/fastccd/run_export.h"
#include "processing/io/hdf5.h"
#include "tools/commands/commands.h"

namespace fccd {

Summary run_repair(const Invocation& call) {
    if (OutputFile::is_being_written(call.input)) {
        throw InputError{"{} is still being written. It needs no repair if that run ends normally",
                         call.input.string()};
    }
    RunReader run{call.input};
    const bool in_place = call.settings.text("out").empty();
    const std::filesystem::path path =
        in_place ? std::filesystem::canonical(call.input) : std::filesystem::path{call.settings.text("out")};
    const bool needed = !in_place || h5::is_unclosed(call.input);
    if (needed) {
        // Always a copy: the only record of the beam time is not touched until its replacement is on the
        // disk.
        OutputFile output{path, in_place || call.settings.flag("overwrite")};
        export_copy(run, output, call.stop);
    }

    Summary summary;
    summary.add("file", path.string());
    summary.add("repaired", needed);
    summary.add("frames", run.frames());
    return summary;
}

}  // namespace fccd
