#include <algorithm>
#include <numeric>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/fastccd/dark_file.h"
#include "processing/xpcs/options.h"
#include "processing/xpcs/qmap_file.h"
#include "tools/commands/xpcs/commands.h"

namespace fccd {
namespace {

/// Of any size, since IMM files come from other cameras too.
xpcs::Shape parse_shape(const std::string& text) {
    const std::string lowered = lower_case(text);
    const auto sides = split(lowered, "x");
    const auto side = [&](std::size_t i) {
        return std::size_t{sides.size() == 2 ? parse_number<std::uint32_t>(sides[i]).value_or(0) : 0};
    };
    const xpcs::Shape shape{side(0), side(1)};
    if (shape.pixels() == 0 || shape.pixels() > xpcs::most_pixels) {
        throw InputError{"--geometry must be COLUMNSxROWS, as in 960x960, of up to {} pixels, not '{}'",
                         xpcs::most_pixels, text};
    }
    return shape;
}

}  // namespace

Summary run_qmap(const Invocation& call) {
    const Settings& settings = call.settings;
    if (!settings.given("beam_x") || !settings.given("beam_y") ||
        !xpcs::QmapRecipe::from(settings).has_geometry()) {
        throw InputError{"qmap needs --beam-x and --beam-y in pixels, --distance in m, and --energy in keV"};
    }
    const std::filesystem::path path = settings.required("out");
    refuse_same_file(path, settings.text("dark"));
    OutputFile output{path, settings.flag("overwrite")};
    xpcs::Shape shape;
    std::vector<std::uint32_t> bad_pixels;
    if (const std::string& dark_path = settings.text("dark"); dark_path.empty()) {
        shape = parse_shape(settings.required("geometry"));
    } else {
        Dark dark = settings.given("geometry")
                        ? load_dark(dark_path, Geometry::parse(settings.text("geometry")))
                        : load_dark(dark_path);
        shape = {dark.geometry.columns(), dark.geometry.rows()};
        bad_pixels = std::move(dark.pixel_mask);
    }
    const xpcs::Qmap qmap = xpcs::qmap_from(settings, shape, bad_pixels);
    xpcs::save_qmap(output, qmap);

    const std::vector<std::size_t> sizes = qmap.dynamics.sizes();
    Summary summary;
    summary.add("file", path.string());
    summary.add("geometry", shape.text());
    summary.add("dynamic_bins", qmap.dynamics.bins());
    summary.add("static_bins", qmap.statics.bins());
    summary.add("pixels", std::reduce(sizes.begin(), sizes.end()));
    summary.add("pixels_in_smallest_bin", std::ranges::min(sizes));
    summary.add("first_q", qmap.dynamics.q.front());
    summary.add("last_q", qmap.dynamics.q.back());
    return summary;
}

}  // namespace fccd
