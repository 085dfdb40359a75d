#include "processing/core/text.h"
#include "processing/io/output_file.h"
#include "processing/laue/calibrate.h"
#include "processing/laue/pattern_stage.h"
#include "processing/laue/peak_file.h"
#include "tools/commands/laue/commands.h"

namespace fccd {
namespace {

/// Refuses the output's name before any work.
laue::Pattern pattern_of(const Invocation& call) {
    if (const std::string& out = call.settings.text("out"); !out.empty()) {
        OutputFile::check_name(out, call.settings.flag("overwrite"));
        refuse_same_file(out, call.input);
    }
    return {{.frame = call.settings.count("frame")}, call.input};
}

}  // namespace

Summary run_laue_peaks(const Invocation& call) {
    const std::filesystem::path out = call.settings.required("out");
    const bool with_angles = lower_case(out.extension().string()) == ".cor";
    laue::Pattern pattern = pattern_of(call);
    laue::PeakReader reader{call.settings};
    reader.read(pattern, with_angles);
    write_text(out, with_angles ? cor_text(pattern) : dat_text(pattern), call.settings.flag("overwrite"));

    Summary summary;
    summary.add("peaks", pattern.peaks.size());
    summary.add("status", pattern.peaks.empty() ? name_of(pattern.point.status) : "found");
    summary.add("fwhm_px", double{pattern.point.fwhm_px});
    if (const auto& search = reader.search()) {
        summary.add("columns", reader.exposure().columns);
        summary.add("rows", reader.exposure().rows);
        summary.add("candidates", search->candidates);
        summary.add("truncated", search->truncated);
        summary.add("noise", double{search->noise});
        summary.add("threshold", double{search->threshold});
    }
    summary.add("file", out.string());
    return summary;
}

Summary run_laue_calibrate(const Invocation& call) {
    const Settings& settings = call.settings;
    laue::Pattern pattern = pattern_of(call);
    std::vector<laue::Phase> phases = laue::load_phases(settings.required("phase"));
    laue::PeakReader reader{settings};
    if (phases.size() != 1 || reader.setup().is_geon()) {
        throw InputError{
            "laue calibrate fits LaueTools' five parameters to one crystal. Give one --phase, and no geoN "
            "file"};
    }
    const laue::Crystal crystal{std::move(phases.front()), laue::Band::parse(settings.text("energy"))};
    reader.read(pattern);
    const auto [geometry, errors, grain] = calibrate(
        pattern.peaks, crystal, laue::Calibration::of(pattern.point.detector).value_or(laue::Calibration{}));

    Summary summary;
    const std::array names{"dd", "xcen", "ycen", "xbet", "xgam"};
    const std::array values{geometry.distance_mm, geometry.centre.x, geometry.centre.y, geometry.beta_degrees,
                            geometry.gamma_degrees};
    for (std::size_t i = 0; i < names.size(); ++i) {
        summary.add(names.at(i), values.at(i));
        summary.add(std::format("{}_error", names.at(i)), errors.at(i));
    }
    summary.add("pixelsize", geometry.pixel_mm);
    summary.add("peaks", pattern.peaks.size());
    summary.add("spots", grain.matches.size());
    summary.add("residual_px", mean_residual(grain.matches));
    if (const std::string& out = settings.text("out"); !out.empty()) {
        write_text(out, det_text(geometry, grain.fit.ub, crystal.phase.name, pattern.file),
                   settings.flag("overwrite"));
        summary.add("file", out);
    }
    return summary;
}

}  // namespace fccd
