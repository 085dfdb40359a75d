#include "processing/core/log.h"
#include "processing/io/tiff_writer.h"
#include "processing/laue/exports.h"
#include "processing/laue/geometry_file.h"
#include "processing/laue/orientation.h"
#include "processing/laue/simulator.h"
#include "tools/commands/laue/commands.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;

laue::Calibration geometry_of(const Settings& settings) {
    constexpr std::uint32_t longest_side = 16384;
    const laue::Setup setup{settings};
    const auto geometry = setup.empty() ? laue::Calibration{70, {520.3, 498.6}, 0.3, -0.2, 0.15, 1024, 1024}
                                        : setup.calibration();
    if (!geometry || geometry->columns == 0 || std::max(geometry->columns, geometry->rows) > longest_side) {
        throw InputError{
            "laue simulate needs a .det file, or DD,XCEN,YCEN,XBET,XGAM,PIXEL,ROWS,COLUMNS, with sides of at "
            "most {}",
            longest_side};
    }
    return *geometry;
}

std::string truth_row(const laue::Simulator::Truth& truth, const laue::Phase& phase,
                      const laue::Mat33& to_sample) {
    const laue::Mat33 ub =
        truth.ub.multiply(laue::nearest_symmetry(phase, truth.ub, {}));  // the one that indexing gives
    std::string row;
    for (int i = 0; i < 9; ++i) {
        row += std::format(",{:.9f}", ub[i / 3][i % 3]);
    }
    for (const double component : laue::rotated(truth.strain, to_sample)) {
        row += std::format(",{:.5f}", component);
    }
    return row;
}

}  // namespace

Summary run_laue_simulate(const Invocation& call) {
    Settings settings = call.settings;
    for (const auto& [name, text] : {std::pair{"scan", "16x12"}, {"phase", "Ni"}}) {
        if (settings.text(name).empty()) {
            settings.set(name, text);
        }
    }
    const fs::path folder = settings.required("out");
    const bool overwrite = settings.flag("overwrite");
    if (!overwrite && fs::exists(folder) && !fs::is_empty(folder)) {
        throw InputError{"{} exists already. Choose another --out, or add --overwrite", folder.string()};
    }
    const laue::Calibration geometry = geometry_of(settings);
    const laue::ScanLayout layout{settings};
    const std::vector<laue::Phase> phases = laue::load_phases(settings.text("phase"));
    const laue::Simulator simulator{{phases, laue::Band::parse(settings.text("energy")), geometry.detector(),
                                     layout.grid().value_or(laue::Grid{}), settings.count("seed"),
                                     settings.count("grains"), settings.count("overlap"),
                                     settings.real("strain"), settings.real("drop"),
                                     settings.count("strays")}};
    laue::make_folder(folder);
    write_text(folder / "detector.det", det_text(geometry, {}, "a simulation", ""), overwrite);

    std::string truth = "number,x,y,grain,phase,ub_11,ub_12,ub_13,ub_21,ub_22,ub_23,ub_31,ub_32,ub_33";
    for (const char* component : laue::tensor_components) {
        truth += std::format(",strain_sample_{}", component);
    }
    std::int64_t image = 0;
    for (; std::cmp_less(image, layout.points()) && !call.stop; ++image) {
        const laue::Position position = layout.position(image, image).value_or(laue::Position{});
        const std::vector<std::uint16_t> pixels = simulator.record(position, image);
        OutputFile output{folder / std::format("image_{:05}.tif", image), overwrite};
        TiffWriter{output, geometry.columns, geometry.rows, 2 * pixels.size()}.add_page(pixels);
        output.publish();
        for (const auto& grain : simulator.grains_at(position)) {
            truth +=
                std::format("\n{},{},{},{},{}{}", image, position[0], position[1], grain.grain,
                            csv_cell(phases[grain.phase].name),
                            truth_row(grain, phases[grain.phase], laue::sample_frame(settings.real("tilt"))));
        }
        log::progress(std::format("{} of {} images", image + 1, layout.points()));
    }
    log::clear_progress();
    write_text(folder / "truth.csv", truth + '\n', overwrite);

    Summary summary;
    summary.add("images", static_cast<std::uint64_t>(image));
    summary.add("scan", settings.text("scan"));
    summary.add("phase", settings.text("phase"));
    summary.add("folder", folder.string());
    return summary;
}

}  // namespace fccd
