#include "processing/fastccd/run_export.h"
#include "tools/commands/commands.h"

namespace fccd {

Summary run_export(const Invocation& call) {
    const std::string& format = call.settings.required("to");
    const std::filesystem::path path = call.settings.required("out");
    refuse_same_file(path, call.input);
    RunReader run{call.input};
    OutputFile output{path, call.settings.flag("overwrite")};
    if (format == "dense") {
        export_dense(run, output, call.stop);
    } else if (format == "tiff") {
        export_tiff(run, output, call.stop);
    } else {
        export_png(run, output, call.stop);
    }

    Summary summary;
    summary.add("file", path.string());
    summary.add("frames", run.frames());
    summary.add("bytes", output.size_bytes());
    return summary;
}

}  // namespace fccd
