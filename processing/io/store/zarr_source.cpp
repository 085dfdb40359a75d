#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/io/fetch.h"
#include "processing/io/store/chunk_source.h"
#include "processing/io/store/codecs.h"
#include "processing/io/store/zarr_names.h"

namespace fccd {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Null if there is no such file.
Json find_json(const fs::path& path) {
    constexpr int deepest = 64;
    return Json::parse(
        fetch_file(path, 256 * mebibyte).value_or("null"), [&](int depth, Json::parse_event_t, const Json&) {
            if (depth > deepest) {
                throw InputError{"{} nests impossibly deeply, so it is damaged", path.string()};
            }
            return true;
        });
}

Json read_json(const fs::path& path) {
    Json content = find_json(path);
    if (content.is_null()) {
        throw InputError{"{} is missing, so that is no whole OME-Zarr image. Check the name", path.string()};
    }
    return content;
}

[[noreturn]] void refuse(const fs::path& folder, std::string_view what, const Json& value) {
    throw InputError{
        "{} has the {} {:.200}, which fccd does not read. Save it little-endian, unsharded, and with zstd, "
        "Blosc, "
        "gzip or no compression",
        folder.string(), what, value.dump()};
}

/// Where and how one level's chunks are stored.
struct Array {
    fs::path folder;
    std::string key_start;
    std::string separator;
    Codec codec = Codec::none;
    SampleType type = SampleType::u8;
    long double fill = 0;
    Json chunk{};

    void set_codec(const Json& name) {
        constexpr auto names = std::to_array<std::string_view>({"", "zstd", "zlib", "gzip", "blosc"});
        const auto* found = std::ranges::find(names, name.get<std::string>());
        if (found == names.end() || codec != Codec::none) {
            refuse(folder, "codec", name);
        }
        codec = static_cast<Codec>(found - names.begin());
    }

    void set_type(std::span<const std::string_view> names, std::string_view name, const Json& as_written) {
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) {
            refuse(folder, "type", as_written);
        }
        type = static_cast<SampleType>(found - names.begin());
    }

    void read_version_2(const Json& about) {
        separator = about.value("dimension_separator", ".");
        chunk = about.at("chunks");
        const auto code = about.at("dtype").get<std::string>();
        set_type(zarr::type_codes, code.starts_with('<') || code.starts_with('|') ? code.substr(1) : "",
                 code);
        if (about.at("order") != "C" || !about.value("filters", Json{}).empty()) {
            refuse(folder, "order and filters", {about.at("order"), about.value("filters", Json{})});
        }
        if (!about.at("compressor").is_null()) {
            set_codec(about.at("compressor").at("id"));
        }
    }

    void read_version_3(const Json& about) {
        const Json& keys = about.at("chunk_key_encoding");
        const bool as_in_2 = keys.at("name") == "v2";
        separator = keys.value("/configuration/separator"_json_pointer, as_in_2 ? "." : "/");
        key_start = as_in_2 ? "" : "c" + separator;
        chunk = about.at("chunk_grid").at("configuration").at("chunk_shape");
        set_type(zarr::type_names, about.at("data_type").get<std::string>(), about.at("data_type"));
        for (const Json& step : about.at("codecs")) {
            if (step.at("name") != "bytes") {
                set_codec(step.at("name"));
            } else if (step.value("/configuration/endian"_json_pointer, "little") != "little") {
                refuse(folder, "codec", step);
            }
        }
    }
};

class ZarrSource : public ChunkSource {
public:
    explicit ZarrSource(const fs::path& path) {
        const Json group = find_json(path / "zarr.json");
        const bool version_3 = !group.is_null();
        const Json attributes = version_3 ? group.at("attributes") : read_json(path / ".zattrs");
        const Json& ome = version_3 ? attributes.at("ome") : attributes;
        const Json& pyramid = ome.at("multiscales").at(0);
        read_axes(pyramid, path);
        for (const Json& dataset : pyramid.at("datasets")) {
            add_level(path / dataset.at("path").get<std::string>(), version_3);
            read_scale(dataset, pyramid.at("datasets").at(0));
        }
        layout.type = arrays_.at(0).type;
        layout.shape = levels.at(0).shape;
        if (!std::ranges::all_of(arrays_, [this](const Array& array) { return array.type == layout.type; })) {
            throw InputError{"the levels of {} differ in their type", path.string()};
        }
        layout.notes = attributes.value("/fccd/notes"_json_pointer, "");
        for (const Json& channel : ome.value("/omero/channels"_json_pointer, Json::array())) {
            layout.channel_names.push_back(channel.value("label", ""));
        }
        layout.channel_names.resize(layout.channel_names.size() == layout.shape.c ? layout.shape.c : 0);
    }

    void read(const ChunkId& id, std::span<std::byte> samples) override {
        const Array& array = arrays_.at(id.level);
        std::string key = array.key_start;
        for (const auto axis : axes_) {
            key += std::to_string(id.place.*axis) + (axis == &Extent::x ? "" : array.separator);
        }
        const fs::path file = array.folder / key;
        if (const std::optional<std::string> packed = fetch_file(file, 2 * samples.size() + mebibyte);
            !packed) {
            fill_samples(array.fill, layout.type, samples);
        } else if (!unpack(array.codec, std::as_bytes(std::span{*packed}), samples)) {
            throw InputError{"the chunk {} is damaged or cut short. Copy the image again", file.string()};
        }
    }

private:
    void read_axes(const Json& pyramid, const fs::path& path) {
        const Json& listed = pyramid.at("axes");
        const Json& scale = pyramid.at("datasets").at(0).at("coordinateTransformations").at(0).at("scale");
        const Json common =
            pyramid.value("/coordinateTransformations/0/scale"_json_pointer, Json(listed.size(), 1));
        // From the last, as the spatial axes end with y and x whatever they are called.
        std::size_t last = zarr::axes.size();
        for (std::size_t i = listed.size(); i-- > 0;) {
            const std::string type = listed[i].value("type", "");
            const std::size_t axis = type == "space" ? last - 1 : static_cast<std::size_t>(type != "time");
            if (axis >= last || (type == "space") != (axis >= 2) || (last > 3 && type != "space")) {
                refuse(path, "axes", listed);
            }
            if (type == "space") {
                const double unit_um = micrometres_in(listed[i].value("unit", ""));
                layout.voxel_um.at(axis - 2) =
                    scale.at(i).get<double>() * common.at(i).get<double>() * unit_um;
                if (axis == 4 && unit_um > 0) {
                    layout.stated_unit_um = unit_um;
                }
            }
            axes_.insert(axes_.begin(), zarr::axes.at(axis));
            last = axis;
        }
        if (axes_.size() < 2) {
            refuse(path, "axes", listed);
        }
    }

    void add_level(const fs::path& folder, bool version_3) {
        const Json about = read_json(folder / (version_3 ? "zarr.json" : ".zarray"));
        Array& array = arrays_.emplace_back(folder);
        version_3 ? array.read_version_3(about) : array.read_version_2(about);
        if (const Json& fill = about.at("fill_value"); !fill.is_null()) {
            array.fill = fill.is_number() ? fill.get<long double>()
                                          : parse_number<double>(fill.get<std::string>()).value_or(NAN);
        }
        if (about.at("shape").size() != axes_.size()) {
            refuse(folder, "shape", about.at("shape"));
        }
        Level level{{1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}};
        for (std::size_t i = 0; i < axes_.size(); ++i) {
            level.shape.*axes_[i] = about.at("shape").at(i).get<std::size_t>();
            level.chunk.*axes_[i] = array.chunk.at(i).get<std::size_t>();
        }
        check_level(level, array.type, folder.string());
        levels.push_back(level);
    }

    /// Of the level that was added last.
    void read_scale(const Json& dataset, const Json& largest) {
        const auto scale = "/coordinateTransformations/0/scale"_json_pointer;
        for (std::size_t i = 0; i < axes_.size() && dataset.contains(scale); ++i) {
            if (const auto axis = std::ranges::find(zarr::axes, axes_[i]) - zarr::axes.begin(); axis >= 2) {
                levels.back().scale.at(axis - 2) =
                    dataset.at(scale).at(i).get<double>() / largest.at(scale).at(i).get<double>();
            }
        }
        levels.back().settle_scale(levels.front().shape);
    }

    std::vector<std::size_t Extent::*> axes_;
    std::vector<Array> arrays_;
};

}  // namespace

bool is_zarr(const fs::path& path) {
    std::error_code ignored;
    return is_url(path) || fs::exists(path / ".zgroup", ignored) || fs::exists(path / "zarr.json", ignored);
}

std::unique_ptr<ChunkSource> open_zarr(const fs::path& path) {
    try {
        return std::make_unique<ZarrSource>(path);
    } catch (const Json::exception& error) {
        throw InputError{
            "{} is not an OME-Zarr image of version 0.4 or 0.5, or its metadata is damaged ({:.200})",
            path.string(), error.what()};
    }
}

}  // namespace fccd
