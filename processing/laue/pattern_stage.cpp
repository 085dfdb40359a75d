#include "processing/laue/pattern_stage.h"

#include <algorithm>
#include <chrono>

#include "processing/laue/peak_file.h"

namespace fccd::laue {
namespace {

struct PackedImage {
    std::size_t columns;
    std::size_t rows;
    float saturation;
};

void sum_up_peaks(Pattern& pattern) {
    std::vector<float> widths(pattern.peaks.size());
    std::ranges::transform(pattern.peaks, widths.begin(),
                           [](const Peak& peak) { return std::sqrt(peak.fwhm_major * peak.fwhm_minor); });
    std::erase_if(widths, [](float width) { return std::isnan(width); });
    std::ranges::sort(widths);
    pattern.point.fwhm_px = widths.empty() ? 0 : widths[widths.size() / 2];
    pattern.point.peaks = pattern.peaks.size();
    pattern.point.status = pattern.peaks.empty() ? Status::blank : Status::no_grain;
}

}  // namespace

void PeakReader::read(Pattern& pattern, bool needs_geometry) {
    last_search_.reset();
    std::unique_ptr<ImageFile> file = std::exchange(open_file_, nullptr);
    if (!file || open_name_ != pattern.file) {
        file = images_.open(pattern.file);
    }
    if (!file) {
        read_list(pattern, needs_geometry);
        return;
    }
    images_.read(*file, pattern.point.frame, image_);
    if (pattern.point.frame > 0) {
        open_name_ = pattern.file;
        open_file_ = std::move(file);
    }
    search_image(pattern, needs_geometry);
}

void PeakReader::pack(const DetectorImage& image, Buffer& bytes) {
    bytes.append(bytes_of(PackedImage{image.columns, image.rows, image.saturation}));
    bytes.append(std::as_bytes(image.pixels()));
}

void PeakReader::unpack(std::span<const std::byte> bytes, Pattern& pattern) {
    const auto packed = from_bytes<PackedImage>(bytes);
    image_.reset(packed.columns, packed.rows);
    image_.saturation = packed.saturation;
    std::ranges::copy(bytes.subspan(sizeof packed), std::as_writable_bytes(image_.pixels()).begin());
    search_image(pattern, true);
}

void PeakReader::read_list(Pattern& pattern, bool needs_geometry) {
    const TextFile file{pattern.file};
    pattern.peaks = read_peaks(file);
    Pixel extent;
    for (const Peak& peak : pattern.peaks) {
        extent = {std::max(extent.x, peak.centre.x), std::max(extent.y, peak.centre.y)};
    }
    const std::optional<Calibration> own = setup_.empty() ? read_trailer(file) : std::nullopt;
    if (needs_geometry || own || !setup_.empty()) {
        pattern.point.detector = setup_.detector_for(own, extent);
    }
    sum_up_peaks(pattern);
}

void PeakReader::search_image(Pattern& pattern, bool needs_geometry) {
    if (needs_geometry || !setup_.empty()) {
        pattern.point.detector = setup_.detector_for(image_);
    }
    PeakSearch::Result& found = last_search_.emplace(search_.find(image_));
    pattern.peaks = std::move(found.peaks);
    sum_up_peaks(pattern);
    if (found.saturated) {
        pattern.point.status = Status::saturated;
    }
    if (found.truncated) {
        pattern.note = std::format("only the highest {} maxima were fitted", found.candidates);
    }
}

PatternStage::PatternStage(const Settings& settings)
    : reader_{settings},
      layout_{settings},
      tilt_degrees_{reader_.setup().is_geon() && !settings.given("tilt") ? 45 : settings.real("tilt")},
      indexer_{settings, tilt_degrees_} {}

ScanDescription PatternStage::description(const Settings& settings) const {
    ScanDescription description{settings.values(), indexer_.phases(), tilt_degrees_, layout_.grid(),
                                reader_.setup().fingerprint()};
    if (const std::string& mask = settings.text("mask"); !mask.empty()) {
        description.parameters["mask"] =
            std::filesystem::absolute(mask).lexically_normal().string();  // for a viewer
    }
    return description;
}

void PatternStage::process(std::span<std::byte> item, Buffer& result) {
    const auto start = std::chrono::steady_clock::now();
    std::span<const std::byte> rest = item;
    Pattern pattern = Pattern::unpack(rest);
    Point& point = pattern.point;
    std::optional<Position> position = layout_.position(point.number, point.index);
    try {
        if (!pattern.note.empty()) {
            throw InputError{"{}", pattern.note};  // the source could not read it
        }
        if (rest.empty()) {
            reader_.read(pattern);
        } else {
            reader_.unpack(rest, pattern);
        }
        if (!layout_.grid() && reader_.search() && reader_.exposure().position) {
            position = reader_.exposure().position;
        }
        indexer_.index(pattern);
        point.status = pattern.grains.empty() ? point.status : Status::indexed;
    } catch (const std::exception& error) {
        const std::string_view reason = error.what();
        pattern = {point, pattern.file,
                   reason.contains(pattern.file) ? std::string{reason}
                                                 : std::format("{}: {}", pattern.file, reason)};
        point.status = Status::unreadable;
    }
    if (position) {
        point.x = (*position)[0];
        point.y = (*position)[1];
    } else if (pattern.note.empty()) {
        pattern.note = std::format(
            "the scan has no position for {}, so it is not on the maps. Check --scan, --positions and "
            "--first-image",
            pattern.file);
    }
    point.seconds = std::chrono::duration<float>{std::chrono::steady_clock::now() - start}.count();
    pattern.pack(result);
}

}  // namespace fccd::laue
