#include "processing/xpcs/average.h"

#include "processing/core/log.h"
#include "processing/xpcs/result_file.h"
#include "tools/commands/xpcs/commands.h"

namespace fccd {

Summary run_average(const Invocation& call) {
    const std::filesystem::path path = call.settings.required("out");
    for (const std::filesystem::path& input : call.inputs) {
        refuse_same_file(path, input);
    }
    const auto model = xpcs::FitModel::from(call.settings);
    check_report_name(call);
    OutputFile output{path, call.settings.flag("overwrite")};
    auto [result, distances, kept] = xpcs::average_runs(call.inputs, call.settings.real("outlier_limit"));
    result.fit(model);
    result.parameters = call.settings.values();
    std::vector<std::string> averaged;
    std::vector<std::string> rejected;
    for (std::size_t run = 0; run < kept.size(); ++run) {
        const std::string name = call.inputs[run].string();
        std::vector<std::string>& list = kept[run] ? averaged : rejected;
        list.push_back(name);
        result.parameters[std::format("{}_{:05}", kept[run] ? "averaged" : "rejected", list.size())] = name;
        if (!kept[run]) {
            log::warning("{} is rejected: its g2 lies {:.1f} errors from the median of the runs", name,
                         distances[run]);
        }
    }
    xpcs::save_result(output, result);
    write_report(call, path);
    Summary summary = summarise(result, path);
    summary.add("averaged", averaged);
    summary.add("rejected", rejected);
    return summary;
}

}  // namespace fccd
