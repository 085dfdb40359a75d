#include "epics/network.h"
#include "epics/remote_station.h"
#include "processing/core/error.h"
#include "processing/io/output_file.h"
#include "tools/commands/commands.h"
#include "tools/viewer_module.h"

namespace fccd {

Summary run_view(const Invocation& call) {
    const Settings& settings = call.settings;
    const std::string& prefix = settings.text("attach");
    if (!prefix.empty() && !call.input.empty()) {
        throw InputError{"view takes a file or --attach, not both"};
    }
    if (settings.given("screenshot")) {
        OutputFile::check_name(settings.text("screenshot"), settings.flag("overwrite"));
        refuse_same_file(settings.text("screenshot"), call.input);
    }
    std::unique_ptr<RemoteStation> station;
    if (!prefix.empty()) {
        configure_epics_client(settings.text("host"));
        station = std::make_unique<RemoteStation>(prefix);
    }
    const auto viewer = open_viewer({.station = station.get(),
                                     .prefix = prefix,
                                     .file = call.input,
                                     .screenshot = settings.text("screenshot"),
                                     .overwrite = settings.flag("overwrite")});
    viewer->wait(call.stop);
    Summary summary;
    add_display_figures(summary, viewer->finish());
    return summary;
}

void check_report_name(const Invocation& call) {
    if (const std::filesystem::path report = call.settings.text("report"); !report.empty()) {
        OutputFile::check_name(report, call.settings.flag("overwrite"));
        if (report.extension() != ".png" || report == call.settings.text("out")) {
            throw InputError{"--report needs a name of its own that ends in .png, not {}", report.string()};
        }
    }
}

void write_report(const Invocation& call, const std::filesystem::path& result) {
    if (const std::string& report = call.settings.text("report"); !report.empty()) {
        const StopFlag never{false};
        open_viewer({.file = result,
                     .screenshot = report,
                     .overwrite = call.settings.flag("overwrite"),
                     .page_only = true})
            ->wait(never);
    }
}

void add_display_figures(Summary& summary, const gui::DisplayFigures& figures) {
    if (figures.pictures > 0) {
        summary.add("pictures", figures.pictures);
    }
    if (figures.live_pictures > 0) {
        summary.add("mean_picture_age_ms",
                    1000 * figures.total_age_s / static_cast<double>(figures.live_pictures));
        summary.add("greatest_picture_age_ms", 1000 * figures.greatest_age_s);
    }
}

}  // namespace fccd
