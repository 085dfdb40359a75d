#include "processing/features/contact_sheet.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "processing/core/error.h"
#include "processing/core/log.h"
#include "processing/features/canvas.h"
#include "processing/features/image_finder.h"
#include "processing/features/image_loader.h"
#include "processing/io/png_writer.h"

namespace fccd::features {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t gap = 4;
constexpr Colour background{32, 32, 32};

Thumbnails::Thumbnail shrink(const Raster& raster) {
    const std::size_t longer = std::max(raster.columns, raster.rows);
    const Size size{std::max<std::size_t>(raster.columns * Thumbnails::side / longer, 1),
                    std::max<std::size_t>(raster.rows * Thumbnails::side / longer, 1)};
    std::vector<float> samples(raster.pixels() * raster.channels);
    convert_samples(raster.type, raster.samples.bytes(), samples);
    std::vector<float> plane(raster.pixels());
    std::vector<float> planes;
    for (std::size_t channel = 0; channel < (raster.channels < 3 ? 1U : 3U); ++channel) {
        for (std::size_t i = 0; i < plane.size(); ++i) {
            plane[i] = samples[i * raster.channels + channel];
        }
        std::ranges::copy(resized(plane, {raster.columns, raster.rows}, size), std::back_inserter(planes));
    }
    const Limits limits = raster.type == SampleType::u8 ? Limits{0, 255} : robust_limits(planes);
    Thumbnails::Thumbnail small{size.columns, std::vector<Colour>(size.columns * size.rows)};
    for (std::size_t i = 0; Colour& colour : small.colours) {
        for (std::size_t channel = 0; channel < 3; ++channel) {
            const float value = planes[(channel * small.colours.size() + i) % planes.size()];
            colour.at(channel) =
                colour_at(ColourMap::grey, (value - limits.low) / (limits.high - limits.low)).at(channel);
        }
        ++i;
    }
    return small;
}

/// The file itself, or the archive that it is in. Empty if that is gone.
fs::path holder_of(fs::path name) {
    std::error_code ignored;
    while (name.has_relative_path() && !fs::exists(name, ignored)) {
        name = name.parent_path();
    }
    return fs::is_regular_file(name, ignored) ? name : fs::path{};
}

}  // namespace

Thumbnails::Thumbnails(const fs::path& folder, std::span<const Match> images) : folder_{folder} {
    std::set<fs::path> holders;
    for (const Match& image : images) {
        made_.try_emplace({folder / image.name, image.frame});
        holders.insert(holder_of(folder / image.name));
    }
    holders.erase("");
    ImageLoader loader;
    Raster raster;
    const auto draw = [&](const Entry& entry) {
        try {
            loader.load(entry, raster);
            made_.at({entry.name, entry.frame}) = shrink(raster);
        } catch (const InputError& error) {
            log::warning("{}: {}", entry.name, error.what());
        }
        return true;
    };
    for (const fs::path& holder : holders) {
        find_images(
            holder, [&](const Entry& entry) { return made_.contains({entry.name, entry.frame}); }, draw);
    }
    const auto is_gone = [](const auto& made) { return made.second.colours.empty(); };
    if (const auto first = std::ranges::find_if(made_, is_gone); first != made_.end()) {
        log::warning("{} images are drawn as red squares, as they cannot be read. The first is {}",
                     std::ranges::count_if(made_, is_gone), first->first.first);
    }
}

std::vector<std::byte> Thumbnails::sheet(std::span<const Match> images) const {
    constexpr std::size_t pitch = side + gap;
    const Thumbnail gone{side / 2, std::vector<Colour>(side * side / 4, {200, 40, 40})};
    const std::size_t columns = std::min(images.size(), sheet_columns) * pitch + gap;
    const std::size_t rows = (images.size() + sheet_columns - 1) / sheet_columns * pitch + gap;
    std::vector<Colour> colours(columns * rows, background);
    for (std::size_t place = 0; const Match& image : images) {
        const Thumbnail& made = made_.at({folder_ / image.name, image.frame});
        const Thumbnail& small = made.colours.empty() ? gone : made;
        const std::size_t height = small.colours.size() / small.columns;
        const std::size_t left = gap + place % sheet_columns * pitch + (side - small.columns) / 2;
        const std::size_t top = gap + place / sheet_columns * pitch + (side - height) / 2;
        for (std::size_t row = 0; row < height; ++row) {
            std::copy_n(&small.colours[row * small.columns], small.columns,
                        &colours[(top + row) * columns + left]);
        }
        ++place;
    }
    return encode_png(colours, columns);
}

}  // namespace fccd::features
