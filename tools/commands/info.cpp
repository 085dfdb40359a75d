#include <algorithm>

#include "processing/core/text.h"
#include "processing/fastccd/dark_file.h"
#include "processing/fastccd/run_reader.h"
#include "tools/commands/commands.h"

namespace fccd {
namespace {

void describe_dark(const Dark& dark, Summary& summary) {
    std::vector<std::string> ranges;
    for (std::size_t range = 0; range < pixel_word::ranges; ++range) {
        if (!dark.ranges.at(range).mean.empty()) {
            ranges.emplace_back(std::array{"sensitive", "x4", "x8"}.at(range));
        }
    }
    summary.add("kind", std::string{"dark"});
    summary.add("geometry", dark.geometry.text());
    summary.add("frames", dark.frames);
    summary.add("start_time", format_time(dark.timestamp));
    summary.add("exposure", dark.exposure_s);
    summary.add("gain_ranges", ranges);
    summary.add("bad_pixels",
                dark.pixel_mask.size() - static_cast<std::size_t>(std::ranges::count(dark.pixel_mask, 0U)));
}

void describe_run(const RunReader& run, const std::filesystem::path& path, Summary& summary) {
    const RunState& state = run.state();
    summary.add("kind", std::string{"run"});
    summary.add("storage", std::string{name_of(run.storage())});
    summary.add("geometry", run.geometry().text());
    summary.add("complete", state.complete);
    summary.add("end_reason", state.ending(OutputFile::is_being_written(path)));
    summary.add("frames", run.frames());
    if (run.frames() > 0) {
        summary.add("start_time", format_time(run.timestamp(0)));
        summary.add("seconds", run.timestamp(run.frames() - 1) - run.timestamp(0));
    }
    summary.add(state.counters);
    if (const auto events = static_cast<double>(state.counters.events); events > 0) {
        const auto frames = static_cast<double>(run.frames() - state.counters.frames_missing);
        summary.add("occupancy", events / frames / static_cast<double>(run.geometry().pixels()));
        summary.add("bytes_per_event", static_cast<double>(std::filesystem::file_size(path)) / events);
    }
    summary.add("parameters", run.parameters());
}

}  // namespace

Summary run_info(const Invocation& call) {
    Summary summary;
    summary.add("file", call.input.string());
    if (RunReader::is_run_file(call.input)) {
        describe_run(RunReader{call.input}, call.input, summary);
    } else {
        describe_dark(load_dark(call.input), summary);
    }
    return summary;
}

}  // namespace fccd
