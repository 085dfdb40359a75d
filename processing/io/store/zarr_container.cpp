#include <cmath>
#include <nlohmann/json.hpp>

#include "processing/io/output_folder.h"
#include "processing/io/store/container.h"
#include "processing/io/store/zarr_names.h"

namespace fccd {
namespace {

using Json = nlohmann::json;

class ZarrContainer : public Container {
public:
    explicit ZarrContainer(const PyramidPlan& plan)
        : plan_{plan},
          version_3_{plan.options.zarr_version_3},
          folder_{plan.options.path, plan.options.overwrite, OutputOptions::is_in_zarr},
          axes_{zarr::written_axes(plan.layout.shape)} {}

    [[nodiscard]] std::filesystem::path shared_folder() const override { return folder_.working_path(); }

    void put(const ChunkId& id, std::span<const std::byte> packed) override {
        folder_.write(zarr::chunk_name(plan_.layout.shape, id, version_3_), packed);
    }

    void finish(std::span<const Limits> windows) override {
        for (std::size_t level = 0; level < plan_.levels.size(); ++level) {
            write(std::to_string(level) + (version_3_ ? "/zarr.json" : "/.zarray"),
                  version_3_ ? array_3(level) : array_2(level));
        }
        Json ome{{"multiscales", {multiscale()}}, {"omero", {{"channels", channels(windows)}}}};
        (version_3_ ? ome : ome["multiscales"][0])["version"] = version_3_ ? "0.5" : "0.4";
        Json attributes = version_3_ ? Json{{"ome", ome}} : ome;
        attributes["fccd"] = {{"version", FCCD_VERSION}, {"notes", plan_.layout.notes}};
        if (version_3_) {
            write("zarr.json", {{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}});
        } else {
            write(".zattrs", attributes);
            write(".zgroup", {{"zarr_format", 2}});
        }
        folder_.finish();
    }

private:
    void write(const std::string& name, const Json& json) {
        const std::string text = json.dump(1, ' ', false, Json::error_handler_t::replace);
        folder_.write(name, std::as_bytes(std::span{text}));
    }

    [[nodiscard]] Json along_axes(const auto& value_of) const {
        Json values = Json::array();
        for (const std::size_t axis : axes_) {
            values.push_back(value_of(axis));
        }
        return values;
    }

    [[nodiscard]] Json list_of(const Extent& extent) const {
        return along_axes([&](std::size_t axis) { return extent.*zarr::axes.at(axis); });
    }

    static std::string name_of(std::size_t axis) { return {std::string_view{"tczyx"}.at(axis)}; }
    [[nodiscard]] double size_um(std::size_t axis) const {
        return axis >= 2 ? plan_.layout.voxel_um.at(axis - 2) : 0;
    }

    [[nodiscard]] Json array_2(std::size_t level) const {
        const SampleType type = plan_.layout.type;
        return {{"zarr_format", 2},
                {"shape", list_of(plan_.levels[level].shape)},
                {"chunks", list_of(plan_.levels[level].chunk)},
                {"dtype", (sample_bytes(type) == 1 ? "|" : "<") +
                              std::string{zarr::type_codes.at(std::to_underlying(type))}},
                {"order", "C"},
                {"fill_value", 0},
                {"filters", nullptr},
                {"dimension_separator", "/"},
                {"compressor", plan_.codec == Codec::zstd ? Json{{"id", "zstd"}, {"level", 1}} : Json{}}};
    }

    [[nodiscard]] Json array_3(std::size_t level) const {
        Json codecs = Json::array({{{"name", "bytes"}, {"configuration", {{"endian", "little"}}}}});
        if (plan_.codec == Codec::zstd) {
            codecs.push_back({{"name", "zstd"}, {"configuration", {{"level", 1}, {"checksum", true}}}});
        }
        return {
            {"zarr_format", 3},
            {"node_type", "array"},
            {"shape", list_of(plan_.levels[level].shape)},
            {"data_type", zarr::type_names.at(std::to_underlying(plan_.layout.type))},
            {"fill_value", 0},
            {"chunk_grid",
             {{"name", "regular"}, {"configuration", {{"chunk_shape", list_of(plan_.levels[level].chunk)}}}}},
            {"chunk_key_encoding", {{"name", "default"}, {"configuration", {{"separator", "/"}}}}},
            {"codecs", codecs},
            {"dimension_names", along_axes(name_of)}};
    }

    [[nodiscard]] Json multiscale() const {
        const Json axes = along_axes([this](std::size_t axis) {
            Json about{{"name", name_of(axis)},
                       {"type", std::array{"time", "channel", "space"}.at(std::min<std::size_t>(axis, 2))}};
            if (size_um(axis) > 0) {
                about["unit"] = "micrometer";
            }
            return about;
        });
        Json datasets = Json::array();
        for (std::size_t level = 0; level < plan_.levels.size(); ++level) {
            const auto full = [this](std::size_t axis) { return size_um(axis) > 0 ? size_um(axis) : 1; };
            const auto scale = [&](std::size_t axis) {
                return full(axis) * (axis >= 2 ? plan_.levels[level].scale.at(axis - 2) : 1);
            };
            const auto shift = [&](std::size_t axis) { return (scale(axis) - full(axis)) / 2; };
            datasets.push_back({{"path", std::to_string(level)},
                                {"coordinateTransformations",
                                 {{{"type", "scale"}, {"scale", along_axes(scale)}},
                                  {{"type", "translation"}, {"translation", along_axes(shift)}}}}});
        }
        return {{"name", plan_.options.path.stem().stem().string()},
                {"type", "mean"},
                {"axes", axes},
                {"datasets", datasets}};
    }

    [[nodiscard]] Json channels(std::span<const Limits> windows) const {
        constexpr std::array colours{"00FF00", "FF00FF", "00FFFF", "FFFF00", "FF0000", "0000FF"};
        const ImageLayout& layout = plan_.layout;
        const double largest = largest_sample(layout.type);
        Json listed = Json::array();
        for (const auto& [low, high] : windows) {
            const std::size_t channel = listed.size();
            const bool named =
                channel < layout.channel_names.size() && !layout.channel_names[channel].empty();
            listed.push_back(
                {{"label", named ? layout.channel_names[channel] : "channel " + std::to_string(channel)},
                 {"active", true},
                 {"color", windows.size() == 1 ? "FFFFFF" : colours.at(channel % colours.size())},
                 {"window",
                  {{"min", std::min(low, 0.0F)},
                   {"max", std::isfinite(largest) ? largest : high},
                   {"start", low},
                   {"end", high}}}});
        }
        return listed;
    }

    const PyramidPlan& plan_;
    bool version_3_;
    OutputFolder folder_;
    std::vector<std::size_t> axes_;
};

}  // namespace

std::unique_ptr<Container> create_zarr(const PyramidPlan& plan) {
    return std::make_unique<ZarrContainer>(plan);
}

}  // namespace fccd
