#include "processing/core/log.h"
#include "tools/commands/xpcs/commands.h"

namespace fccd {
namespace {

std::string describe_bin(const xpcs::Result& result, std::size_t bin) {
    const xpcs::CurveFit& fit = result.fits[bin];
    const xpcs::Partition& bins = result.qmap->dynamics;
    std::string text = std::format("{}: {} {:.4g}", bin + 1, result.qmap->axis_names[0], bins.q_of(bin));
    if (bins.phi.size() > 1) {
        text += std::format(", {} {:.4g}", result.qmap->axis_names[1], bins.phi_of(bin));
    }
    if (fit.status != xpcs::CurveFit::Status::ok) {
        return std::format("{}, {}", text, fit.status_name());
    }
    const xpcs::Estimate& contrast = fit.values[xpcs::CurveFit::contrast];
    const xpcs::Estimate& time = fit.values[xpcs::CurveFit::time];
    return std::format("{}, contrast {:.3g} +- {:.2g}, time {:.4g} +- {:.2g} s", text, contrast.value,
                       contrast.error, time.value, time.error);
}

}  // namespace

Summary summarise(const xpcs::Result& result, const std::filesystem::path& file) {
    Summary summary;
    summary.add("file", file.string());
    for (const auto& [name, member] : xpcs::Books::entries()) {
        summary.add(std::string{name}, result.books.*member);
    }
    summary.add("frame_time_s", result.frame_time_s);
    std::vector<std::string> bins(result.fits.size());
    for (std::size_t bin = 0; bin < result.fits.size(); ++bin) {
        bins[bin] = describe_bin(result, bin);
    }
    summary.add("bins", bins);
    const xpcs::Dispersion& dispersion = result.dispersion;
    summary.add("diffusion_status", std::string{dispersion.status_name()});
    for (const auto& [name, estimate] :
         {std::pair{"diffusion_A2_per_s", dispersion.diffusion}, {"q_exponent", dispersion.exponent}}) {
        if (!std::isnan(estimate.value)) {
            summary.add(name, estimate.value);
            summary.add(std::format("{}_error", name), estimate.error);
        }
    }
    summary.add("drift", result.statics.drift);
    summary.add("drift_alarm", result.drift_alarm);

    for (const std::string& warning : result.warnings()) {
        log::warning("{}", warning);
    }
    if (result.steps_per_two_time_row > 1) {
        log::info("each row of the two-time maps averages {} frames, to fit their limits",
                  result.steps_per_two_time_row * result.average);
    }
    return summary;
}

}  // namespace fccd
