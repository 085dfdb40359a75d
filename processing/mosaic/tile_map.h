#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fccd::mosaic {

/// Where a mosaic's tiles are in it, and how well they meet. It is stored in the image's notes.
struct TileMap {
    struct Tile {
        std::string file;
        /// Its first pixel, in the mosaic's pixels.
        double x;
        double y;
        std::size_t columns;
        std::size_t rows;
        /// If not, its place is only predicted.
        bool measured;
    };
    struct Seam {
        /// Places in `tiles`.
        std::size_t first;
        std::size_t second;
        double score;
        /// How far the measured shift is from that of the placed tiles. NaN if there was none.
        double residual_px;
        /// Why the measurement was not used. Empty if it was.
        std::string rejection;

        [[nodiscard]] bool weak() const { return !rejection.empty() || residual_px > 1; }
    };

    std::vector<Tile> tiles{};
    std::vector<Seam> seams{};

    /// As JSON.
    [[nodiscard]] std::string text() const;
    /// Empty for any other text.
    [[nodiscard]] static TileMap parse(std::string_view text);
};

}  // namespace fccd::mosaic
