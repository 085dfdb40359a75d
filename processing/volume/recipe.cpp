#include "processing/volume/recipe.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "processing/core/buffer.h"
#include "processing/core/text.h"
#include "processing/io/store/image_store.h"
#include "processing/io/text_file.h"
#include "processing/volume/filters.h"

namespace fccd::volume {
namespace {

using Scale = std::array<double, 3>;

constexpr double most_radius = 256;
constexpr auto option_names =
    std::to_array<std::string_view>({"radius", "sigma", "amount", "iterations", "psf"});

/// Shares each weight between the nearest voxels of the level.
Voxels shrunk_psf(const Voxels& psf, const Scale& scale) {
    const Index3 reach = per_axis(
        [&](auto i) { return std::lrint(std::ceil(static_cast<double>(-psf.box.low[i]) / scale[i])); });
    Voxels small{SampleType::f32, Box3{{}, {1, 1, 1}}.grown(reach)};
    std::ranges::fill(small.bytes, std::byte{});
    const auto values = view_as<const float>(std::span{psf.bytes});
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    psf.box.for_each([&](const Index3& from) {
        const auto exact = per_axis([&](auto i) { return static_cast<double>(from[i]) / scale[i]; });
        (Box3{{}, {2, 2, 2}}.moved(per_axis([&](auto i) { return std::lrint(std::floor(exact[i])); })) &
         small.box)
            .for_each([&](const Index3& to) {
                const auto shares =
                    per_axis([&](auto i) { return 1 - std::abs(exact[i] - static_cast<double>(to[i])); });
                *small.span().at<float>(to[0], to[1], to[2]) +=
                    static_cast<float>(*psf.view().at<float>(from[0], from[1], from[2]) / sum * shares[0] *
                                       shares[1] * shares[2]);
            });
    });
    return small;
}

Voxels read_psf(const std::string& path, const Scale& scale) {
    ImageStore store{open_volume(path), 0};
    const Extent& shape = store.layout().shape;
    const Index3 sides = shape.zyx();
    if (shape.t * shape.c > 1 ||
        std::ranges::any_of(sides, [](auto side) { return side % 2 == 0 || side > 2 * most_radius + 1; })) {
        throw InputError{
            "the PSF {} has {} voxels in {} channels. It needs one channel, and odd sides of at most {}. "
            "Crop it about its centre",
            path, format_axes(sides), shape.t * shape.c, 2 * most_radius + 1};
    }
    Voxels psf = store.read({}, {{}, sides}, SampleType::f32);
    psf.box = psf.box.moved(per_axis([&](auto i) { return -(sides[i] / 2); }));
    const auto values = view_as<const float>(std::span{psf.bytes});
    if (!std::ranges::all_of(values, [](float value) { return value >= 0 && std::isfinite(value); }) ||
        std::ranges::max(values) == 0) {
        throw InputError{
            "the PSF {} is blank, or has values that are negative or not numbers. Set those to 0", path};
    }
    return shrunk_psf(psf, scale);
}

/// One step of "op", as in "gaussian:sigma=1x2x2".
class Step {
public:
    Step(std::string_view text, Settings settings, const Scale& scale)
        : settings_{std::move(settings)}, scale_{scale} {
        name = lower_case(trim(text.substr(0, text.find(':'))));
        for (const std::string_view option : split(text.substr(std::min(text.find(':'), text.size())), ":")) {
            const std::size_t equals = option.find('=');
            const std::string key = lower_case(trim(option.substr(0, equals)));
            if (equals == std::string_view::npos || !std::ranges::contains(option_names, key)) {
                throw InputError{"--op has '{}'. A step's own option is written as in gaussian:sigma=1x2x2",
                                 text};
            }
            settings_.set(key, trim(option.substr(equals + 1)));
            own_.insert(key);
        }
    }

    /// Adds the options that it takes from the settings to `shared`.
    [[nodiscard]] Chain make(std::set<std::string>& shared) {
        Chain chain = passes();
        for (const std::string& key : own_) {
            if (used_.erase(key) == 0) {
                throw InputError{"the step {} of --op has no use for {}", name, key};
            }
        }
        shared.merge(used_);
        return chain;
    }

    std::string name;

private:
    [[nodiscard]] Chain passes() {
        if (name == "median") {
            if (const Box3 window = Box3{{}, {1, 1, 1}}.grown(radius());
                window.voxels() > most_median_voxels) {
                throw InputError{"a median is over at most {} voxels, and this radius gives {}",
                                 most_median_voxels, window.voxels()};
            }
            return median(radius());
        }
        if (name == "minimum" || name == "maximum") {
            return name == "minimum" ? minimum(radius()) : maximum(radius());
        }
        if (name == "mean") {
            return mean(radius());
        }
        if (name == "gaussian") {
            return gaussian(sigma());
        }
        if (name == "sharpen") {
            return sharpen(sigma(), settings_.real(use("amount")));
        }
        if (name == "edge") {
            return edge();
        }
        if (name == "deconvolve") {
            return deconvolution();
        }
        throw InputError{
            "--op has '{}'. The steps are median, minimum, maximum, mean, gaussian, sharpen, edge and "
            "deconvolve, and a step's own sizes are written as in gaussian:sigma=1x2x2",
            name};
    }

    [[nodiscard]] Chain deconvolution() {
        const std::size_t iterations = settings_.count(use("iterations"));
        if (!settings_.text("psf").empty() && (own_.contains("psf") || !own_.contains("sigma"))) {
            return deconvolve(read_psf(settings_.text(use("psf")), scale_), iterations);
        }
        if (!settings_.given("sigma")) {
            throw InputError{
                "deconvolve needs the microscope's PSF. Give --psf FILE, or --sigma for a Gaussian one"};
        }
        // In a chain, --radius is more likely meant for another step.
        const bool cut =
            own_.contains("radius") || (settings_.given("radius") && !settings_.text("op").contains(','));
        return deconvolve(sigma(), cut ? radius() : gaussian_radius(sigma()), iterations);
    }

    const std::string& use(const char* key) { return *used_.emplace(key).first; }

    [[nodiscard]] Index3 radius() {
        const Index3 full = parse_whole_axes("radius", settings_.text(use("radius")), most_radius);
        return per_axis(
            [&](auto i) { return std::lrint(std::ceil(static_cast<double>(full[i]) / scale_[i] - 1e-6)); });
    }

    [[nodiscard]] Sigmas sigma() {
        const Sigmas full = parse_axes("sigma", settings_.text(use("sigma")), most_radius / 4);
        return per_axis([&](auto i) { return full[i] / scale_[i]; });
    }

    Settings settings_;
    Scale scale_;
    std::set<std::string> own_;
    std::set<std::string> used_;
};

}  // namespace

std::array<double, 3> parse_axes(std::string_view name, std::string_view text, double most) {
    const std::vector<double> numbers = parse_numbers(text, ",xX ");
    if ((numbers.size() != 1 && numbers.size() != 3) || std::ranges::min(numbers) < 0 ||
        std::ranges::max(numbers) > most) {
        throw InputError{"--{} must be one number or three, as Z,Y,X, from 0 to {}, not '{}'", name, most,
                         text};
    }
    return per_axis([&](auto i) { return numbers[i % numbers.size()]; });
}

Index3 parse_whole_axes(std::string_view name, std::string_view text, double most) {
    const auto numbers = parse_axes(name, text, most);
    if (std::ranges::any_of(numbers, [](double number) { return number != std::floor(number); })) {
        throw InputError{"--{} must be in whole voxels, not '{}'", name, text};
    }
    return per_axis([&](auto i) { return std::lrint(numbers[i]); });
}

Chain chain_from(const Settings& settings, const Scale& scale, const Chain& extra) {
    Chain chain;
    std::set<std::string> used;
    auto next_extra = extra.begin();
    for (const std::string_view text : split(settings.text("op"), ",")) {
        if (Step step{text, settings, scale}; step.name == "custom" && next_extra != extra.end()) {
            chain.push_back(*next_extra++);
        } else {
            std::ranges::copy(step.make(used), std::back_inserter(chain));
        }
    }
    chain.insert(chain.end(), next_extra, extra.end());
    if (chain.empty()) {
        throw InputError{"name a filter, as in --op median"};
    }
    for (const std::string_view key : option_names) {
        if (settings.given(key) && !used.contains(std::string{key})) {
            throw InputError{"no step of --op '{}' has a use for --{}", settings.text("op"), key};
        }
    }
    return chain;
}

Box3 region_from(const Settings& settings, const Extent& shape) {
    const Box3 all{{}, shape.zyx()};
    const std::string& text = settings.text("region");
    if (text.empty()) {
        return all;
    }
    const std::vector<std::string_view> ranges = split(text, ",");
    Box3 box;
    for (std::size_t i = 0; i < ranges.size() && ranges.size() == 3 && ranges[i].contains(':'); ++i) {
        const auto end_of = [](std::string_view number, std::ptrdiff_t otherwise) {
            return trim(number).empty() ? otherwise : parse_number<std::ptrdiff_t>(number).value_or(-1);
        };
        box.low.at(i) = end_of(ranges[i].substr(0, ranges[i].find(':')), 0);
        box.high.at(i) = end_of(ranges[i].substr(ranges[i].find(':') + 1), all.high.at(i));
    }
    if ((box & all) != box || box.empty()) {
        throw InputError{"--region must be Z0:Z1,Y0:Y1,X0:X1 within the volume's {} voxels, not '{}'",
                         format_axes(all.high), text};
    }
    return box;
}

}  // namespace fccd::volume
