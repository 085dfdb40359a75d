#include "processing/core/log.h"
#include "processing/fastccd/run_export.h"
#include "processing/xpcs/imm.h"
#include "tools/commands/commands.h"

namespace fccd {
namespace {

void account_for(const xpcs::ImmExport& books, Summary& summary) {
    if (books.frames_left_out > 0) {
        log::warning(
            "{} frames that are not whole were left out. fccd sees the gaps in the frame numbers, but "
            "xpcs-eigen "
            "closes them up, which makes its decay rates too high",
            books.frames_left_out);
    }
    if (books.pixels_clamped > 0) {
        log::warning("{} values were clamped to 32767, the most that IMM readers take", books.pixels_clamped);
    }
    summary.add("frames_left_out", books.frames_left_out);
    summary.add("pixels_clamped", books.pixels_clamped);
}

}  // namespace

Summary run_export(const Invocation& call) {
    const std::string& format = call.settings.required("to");
    const std::filesystem::path path = call.settings.required("out");
    refuse_same_file(path, call.input);
    RunReader run{call.input};
    OutputFile output{path, call.settings.flag("overwrite")};
    Summary summary;
    summary.add("file", path.string());
    summary.add("frames", run.frames());
    if (format == "dense") {
        export_dense(run, output, call.stop);
    } else if (format == "tiff") {
        export_tiff(run, output, call.stop);
    } else if (format == "imm") {
        account_for(xpcs::export_imm(run, output, call.stop), summary);
    } else {
        export_png(run, output, call.stop);
    }
    summary.add("bytes", output.size_bytes());
    return summary;
}

}  // namespace fccd
