#include "processing/mosaic/tile_map.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace fccd::mosaic {

using Json = nlohmann::json;

std::string TileMap::text() const {
    Json json{{"format_version", 1}, {"tiles", Json::array()}, {"seams", Json::array()}};
    for (const auto& [file, x, y, columns, rows, measured] : tiles) {
        json["tiles"].push_back({{"file", file},
                                 {"x", x},
                                 {"y", y},
                                 {"columns", columns},
                                 {"rows", rows},
                                 {"measured", measured}});
    }
    for (const auto& [first, second, score, residual_px, rejection] : seams) {
        json["seams"].push_back({{"first", first},
                                 {"second", second},
                                 {"score", score},
                                 {"residual_px", residual_px},
                                 {"rejection", rejection}});
    }
    return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

TileMap TileMap::parse(std::string_view text) {
    const auto real = [](const Json& value) { return value.is_null() ? NAN : value.get<double>(); };
    try {
        const Json json = Json::parse(text);
        TileMap map;
        for (const Json& tile : json.at("tiles")) {
            map.tiles.push_back({tile.at("file"), tile.at("x"), tile.at("y"), tile.at("columns"),
                                 tile.at("rows"), tile.at("measured")});
        }
        for (const Json& seam : json.at("seams")) {
            map.seams.push_back({seam.at("first"), seam.at("second"), real(seam.at("score")),
                                 real(seam.at("residual_px")), seam.at("rejection")});
        }
        std::erase_if(map.seams, [&](const Seam& seam) {
            return std::max(seam.first, seam.second) >= map.tiles.size();
        });
        return map;
    } catch (const Json::exception&) {
        return {};
    }
}

}  // namespace fccd::mosaic
