#pragma once

#include <optional>

#include "processing/core/settings.h"
#include "processing/io/raster.h"
#include "processing/plugin/plugin.h"

namespace fccd::features {

struct Size {
    std::size_t columns;
    std::size_t rows;
};

/// What is done to every image before an algorithm sees it.
struct Preparation {
    std::optional<Size> size{};
    /// The values that become 0 and 255. Without it, those of each image's darkest and brightest pixels.
    std::optional<Limits> window{};

    /// From "resize" and "window". Throws InputError.
    [[nodiscard]] static Preparation from(const NamedValues& values);
};

/// With a triangle as wide as a pixel of the coarser of the two images, as Pillow's BILINEAR.
[[nodiscard]] std::vector<float> resized(std::span<const float> image, Size from, Size to);

/// Of the finite values.
[[nodiscard]] Limits extent_of(std::span<const float> values);

/// One image on its way from a decoder to the algorithms.
class Canvas {
public:
    Raster raster;

    /// Makes `raster` grey and resizes it.
    void prepare(const Preparation& preparation);
    /// Valid until the next `prepare`.
    [[nodiscard]] plugin::Picture picture(plugin::Pixels form);

    [[nodiscard]] Size size() const { return size_; }
    [[nodiscard]] std::size_t unknown_pixels() const;
    [[nodiscard]] Limits window();

private:
    void make_grey();
    [[nodiscard]] std::span<const float> values();
    [[nodiscard]] std::span<const std::uint8_t> bytes();

    Size size_{};
    std::optional<Limits> window_;
    /// At least one is filled.
    std::span<const std::uint8_t> bytes_;
    std::span<const float> values_;
    std::vector<std::uint8_t> own_bytes_;
    std::vector<float> own_values_;
    std::vector<float> colours_;
};

}  // namespace fccd::features
