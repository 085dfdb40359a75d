#include "processing/xpcs/options.h"

#include <algorithm>
#include <numeric>

#include "processing/core/error.h"
#include "processing/io/tiff_reader.h"
#include "processing/xpcs/mask_shapes.h"
#include "processing/xpcs/qmap_file.h"

namespace fccd::xpcs {
namespace {

std::vector<float> load_flat_field(const std::string& path, Shape shape) {
    TiffReader tiff{path};
    const Shape found{tiff.page().columns, tiff.page().rows};
    if (found != shape || tiff.page().channels != 1) {
        throw InputError{"{} has the wrong shape: a flat field must be a grey image of {}, and this is {}",
                         path, shape.text(), found.text()};
    }
    std::vector<float> flat(shape.pixels());
    tiff.read(flat);
    return flat;
}

Qmap load_for(const std::string& path, bool transposed, Shape shape) {
    Qmap qmap = load_qmap(path, transposed);
    if (qmap.shape != shape) {
        const bool turned = qmap.shape == Shape{shape.rows, shape.columns};
        throw InputError{"{} has the wrong shape: it is a qmap of {}, but the frames are {}. {}", path,
                         qmap.shape.text(), shape.text(),
                         turned ? std::format("If it is stored transposed, set --qmap-order {}",
                                              transposed ? "rows" : "columns")
                                : "Make one with: fccd qmap --geometry " + shape.text()};
    }
    return qmap;
}

/// Each bin is its own unit of normalisation, and has no q.
Qmap qmap_of_labels(std::span<const std::uint16_t> labels, Shape shape, std::vector<std::uint8_t> mask) {
    const std::size_t count = std::ranges::max(labels);
    if (count > most_dynamic_bins) {
        throw InputError{"the labels go up to {}, and {} is the most", count, most_dynamic_bins};
    }
    Partition bins{{labels.begin(), labels.end()},
                   std::vector(count, not_a_number),
                   {0},
                   std::vector<std::uint32_t>(count)};
    std::ranges::iota(bins.cells, 0U);
    Qmap qmap{shape, std::move(mask), bins, bins};
    qmap.settle("the array of labels");
    return qmap;
}

}  // namespace

Qmap qmap_from(const Settings& settings, Shape shape, std::span<const std::uint32_t> bad_pixels,
               std::span<const std::uint16_t> labels) {
    std::vector<std::uint8_t> mask(shape.pixels(), 1);
    std::ranges::transform(bad_pixels, mask.begin(),
                           [](std::uint32_t faults) { return faults == 0 ? 1 : 0; });
    mask_out(parse_mask(settings.text("mask")), shape, mask);
    if (!labels.empty()) {
        return qmap_of_labels(labels, shape, std::move(mask));
    }
    if (settings.find("qmap") == nullptr || settings.text("qmap").empty()) {
        return make_qmap(QmapRecipe::from(settings), shape, std::move(mask));
    }
    Qmap qmap = load_for(settings.text("qmap"), settings.text("qmap_order") == "columns", shape);
    if (std::ranges::contains(mask, 0)) {
        std::ranges::transform(qmap.mask, mask, qmap.mask.begin(), std::bit_and<std::uint8_t>{});
        qmap.settle(settings.text("qmap"));
    }
    return qmap;
}

Options Options::from(const Settings& settings, Shape shape, std::span<const std::uint32_t> bad_pixels,
                      Share share, std::span<const std::uint16_t> labels) {
    Options options{.qmap = nullptr,
                    .multi_tau{.delays_per_level = settings.count("delays_per_level"),
                               .frames_per_step = settings.count("average"),
                               .share = share},
                    .stride = settings.count("stride"),
                    .normalise_flux = settings.text("normalise") == "flux",
                    .veto_below = settings.real("veto_below"),
                    .veto_above = settings.real("veto_above"),
                    .drift_limit = settings.real("drift_limit"),
                    .fit = FitModel::from(settings),
                    .parameters = settings.values()};
    if (settings.text("photons") == "On") {
        options.photons = PhotonOptions::from(settings);
    }
    std::vector<std::uint32_t> left_out{bad_pixels.begin(), bad_pixels.end()};
    if (const std::string& path = settings.text("flat_field"); !path.empty()) {
        options.flat = load_flat_field(path, shape);
        left_out.resize(shape.pixels());
        for (std::size_t pixel = 0; pixel < shape.pixels(); ++pixel) {
            left_out[pixel] |= std::isfinite(options.flat[pixel]) && options.flat[pixel] > 0 ? 0U : 1U;
        }
    }
    if (options.photons) {
        mark_border(shape, left_out);
    }
    options.qmap = std::make_shared<const Qmap>(qmap_from(settings, shape, left_out, labels));
    options.two_time = {parse_labels(settings.text("two_time"), options.qmap->dynamics.bins()),
                        settings.count("two_time_size"), settings.count("two_time_mib") * mebibyte, share};
    return options;
}

}  // namespace fccd::xpcs
