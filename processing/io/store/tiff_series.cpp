#include "processing/io/store/tiff_series.h"

#include <tiff.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "processing/core/text.h"
#include "processing/io/tiff_reader.h"
#include "processing/io/xml.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;

template <typename T>
T number_or(std::string_view text, T otherwise) {
    return parse_number<T>(text).value_or(otherwise);
}

double size_or_unknown(double micrometres) {
    return std::isfinite(micrometres) && micrometres > 0 ? micrometres : 0;
}

auto children_named(const XmlNode& node, std::string_view name) {
    return node.children | std::views::filter([name](const XmlNode& child) { return child.name == name; });
}

/// Numbers the pages of an image, whose axes z, c and t come in `order` from the fastest.
class PageOrder {
public:
    PageOrder(TiffSeries& series, std::size_t samples, std::string_view order, const fs::path& path)
        : series_{series}, samples_{samples}, pages_{series.layout.shape} {
        check_level({pages_, {1, 1, 1, 1, 1}}, series.layout.type, path.string());
        if (!std::ranges::is_permutation(order, std::string_view{"ZCT"}) || pages_.c % samples != 0) {
            throw InputError{"the description in {} has an impossible order or number of channels",
                             path.string()};
        }
        pages_.c /= samples;
        std::ranges::transform(order, axes_.begin(), [](char letter) {
            return std::map<char, std::size_t Extent::*>{
                {'Z', &Extent::z}, {'C', &Extent::c}, {'T', &Extent::t}}
                .at(letter);
        });
        series.planes.resize(series.layout.shape.planes());
    }

    [[nodiscard]] std::size_t pages() const { return pages_.planes(); }

    [[nodiscard]] std::size_t index_of(const Extent& place) const {
        return place.*axes_[0] + pages_.*axes_[0] * (place.*axes_[1] + pages_.*axes_[1] * place.*axes_[2]);
    }

    /// `count` pages of `file` from `first_page` on hold the image's pages from `first_index` on.
    void assign(std::size_t first_index, std::size_t count, const fs::path& file, std::size_t first_page) {
        const Extent& shape = series_.layout.shape;
        for (std::size_t i = 0; i < count && first_index + i < pages(); ++i) {
            Extent place;
            for (std::size_t rest = first_index + i; const auto axis : axes_) {
                place.*axis = rest % pages_.*axis;
                rest /= pages_.*axis;
            }
            for (std::size_t sample = 0; sample < samples_; ++sample) {
                series_.planes[(place.t * shape.c + place.c * samples_ + sample) * shape.z + place.z] = {
                    file, first_page + i, sample};
            }
        }
    }

private:
    TiffSeries& series_;
    std::size_t samples_;
    Extent pages_;
    std::array<std::size_t Extent::*, 3> axes_{};
};

std::optional<TiffSeries::StagePosition> position_of(const XmlNode& plane) {
    if (plane["PositionX"].text.empty() || plane["PositionY"].text.empty()) {
        return std::nullopt;
    }
    const auto unit_of = [&](const std::string& name) { return micrometres_in(plane[name + "Unit"].text); };
    const auto along = [&](const std::string& name) {
        return number_or(plane[name].text, 0.0) * (unit_of(name) > 0 ? unit_of(name) : 1);
    };
    return {{along("PositionX"), along("PositionY"), along("PositionZ"), unit_of("PositionX") > 0}};
}

TiffSeries describe_ome_image(const XmlNode& image, const std::string& own_uuid, const TiffReader::Page& page,
                              const fs::path& path) {
    const XmlNode& pixels = image["Pixels"];
    const auto count = [](const XmlNode& node, std::string_view name, std::size_t otherwise) {
        return number_or(node[name].text, otherwise);
    };
    const auto size_um = [&](const std::string& name) {
        const std::string& unit = pixels[name + "Unit"].text;
        return size_or_unknown(number_or(pixels[name].text, 0.0) * (unit.empty() ? 1 : micrometres_in(unit)));
    };
    TiffSeries series{
        {.type = page.type,
         .shape{count(pixels, "SizeT", 1), count(pixels, "SizeC", 1), count(pixels, "SizeZ", 1),
                count(pixels, "SizeY", 0), count(pixels, "SizeX", 0)},
         .voxel_um{size_um("PhysicalSizeZ"), size_um("PhysicalSizeY"), size_um("PhysicalSizeX")},
         .notes = image["Description"].text},
        {},
        position_of(pixels["Plane"])};
    for (const XmlNode& channel : children_named(pixels, "Channel")) {
        series.layout.channel_names.push_back(channel["Name"].text);
    }
    if (series.layout.channel_names.size() != series.layout.shape.c) {
        series.layout.channel_names.clear();
    }

    const std::string& order = pixels["DimensionOrder"].text;
    PageOrder pages{series, std::max<std::size_t>(count(pixels["Channel"], "SamplesPerPixel", 1), 1),
                    order.starts_with("XY") ? order.substr(2) : "", path};
    for (const XmlNode& data : children_named(pixels, "TiffData")) {
        // A file that has been renamed still knows itself by its UUID.
        const fs::path named = path.parent_path() / fs::path{data["UUID"]["FileName"].text}.filename();
        const bool elsewhere = !data["UUID"]["FileName"].text.empty() && data["UUID"].text != own_uuid;
        pages.assign(
            pages.index_of({count(data, "FirstT", 0), count(data, "FirstC", 0), count(data, "FirstZ", 0)}),
            count(data, "PlaneCount", data["IFD"].text.empty() ? pages.pages() : 1), elsewhere ? named : path,
            count(data, "IFD", 0));
    }
    if (std::ranges::any_of(series.planes,
                            [](const TiffSeries::Plane& plane) { return plane.file.empty(); })) {
        throw InputError{"the OME description in {} does not say where each plane of {} is", path.string(),
                         image["ID"].text};
    }
    return series;
}

TiffSeries describe_pages(TiffReader& tiff, const std::string& description, const fs::path& path) {
    std::map<std::string_view, std::string_view> said;
    for (const std::string_view line :
         split(description.starts_with("ImageJ=") ? std::string_view{description} : "", "\r\n")) {
        said[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
    }
    const TiffReader::Page page = tiff.page();
    const std::size_t pages = tiff.pages();
    const auto channels = number_or<std::size_t>(said["channels"], 1);
    const auto frames = number_or<std::size_t>(said["frames"], 1);
    const std::size_t slices = number_or(
        said["slices"], std::max<std::size_t>(pages / std::max<std::size_t>(channels * frames, 1), 1));
    const bool in_centimetres = tiff.number_tag(TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER;
    const double unit_um = in_centimetres ? 1e4 : micrometres_in(said["unit"]);
    const auto size_um = [&](std::uint32_t tag) {
        return size_or_unknown(unit_um / tiff.number_tag(tag).value_or(0));
    };
    TiffSeries series{
        {.type = page.type,
         .shape{frames, channels * page.channels, slices, page.rows, page.columns},
         .voxel_um{size_or_unknown(micrometres_in(said["unit"]) * number_or(said["spacing"], 0.0)),
                   size_um(TIFFTAG_YRESOLUTION), size_um(TIFFTAG_XRESOLUTION)}}};
    if (unit_um > 0 && said.contains("ImageJ")) {
        series.layout.stated_unit_um = unit_um;
    }
    PageOrder order{series, page.channels, "CZT", path};
    // Headers often come last, so a file that is cut short may look like a whole one with fewer pages.
    tiff.go_to(std::max<std::size_t>(pages, 1) - 1);
    if (!tiff.ends_here() || std::max(order.pages(), number_or<std::size_t>(said["images"], 0)) > pages) {
        throw InputError{"{} is cut short after {} pages. Copy it again", path.string(), pages};
    }
    order.assign(0, order.pages(), path, 0);
    return series;
}

}  // namespace

std::vector<TiffSeries> describe_tiff(const fs::path& path) {
    TiffReader tiff{path};
    const std::string description = tiff.text_tag(TIFFTAG_IMAGEDESCRIPTION).value_or("");
    std::vector<TiffSeries> all;
    if (description.contains("<OME")) {
        const XmlNode document = parse_xml({path.string(), description});
        for (const XmlNode& image : children_named(document["OME"], "Image")) {
            all.push_back(describe_ome_image(image, document["OME"]["UUID"].text, tiff.page(), path));
        }
    }
    if (all.empty()) {
        all.push_back(describe_pages(tiff, description, path));
    }
    return all;
}

std::size_t own_series(std::span<const TiffSeries> images, const fs::path& file) {
    const auto own =
        std::ranges::find(images, file, [](const TiffSeries& image) { return image.planes.front().file; });
    return own == images.end() ? 0 : own - images.begin();
}

}  // namespace fccd
