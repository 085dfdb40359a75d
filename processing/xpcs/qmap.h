#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "processing/core/settings.h"

namespace fccd::xpcs {

inline constexpr std::size_t most_dynamic_bins = 2048;
inline constexpr std::size_t most_static_bins = 16384;
inline constexpr std::size_t most_pixels = std::size_t{1} << 26U;

struct Shape {
    std::size_t columns = 0;
    std::size_t rows = 0;

    [[nodiscard]] std::size_t pixels() const { return columns * rows; }
    /// As in "960x92".
    [[nodiscard]] std::string text() const;
    bool operator==(const Shape&) const = default;
};

/// Bins of pixels, which are cells of a grid in q and φ. Bin b has the label b + 1.
struct Partition {
    /// One for each pixel. 0 means in no bin.
    std::vector<std::uint16_t> labels;
    /// The grid's centres, in 1/Å and degrees.
    std::vector<double> q;
    std::vector<double> phi;
    /// Of each bin: its place in `q`, times the size of `phi`, plus its place in `phi`.
    std::vector<std::uint32_t> cells;

    [[nodiscard]] std::size_t bins() const { return cells.size(); }
    [[nodiscard]] double q_of(std::size_t bin) const { return q[cells[bin] / phi.size()]; }
    [[nodiscard]] double phi_of(std::size_t bin) const { return phi[cells[bin] % phi.size()]; }
    /// The pixels in each bin.
    [[nodiscard]] std::vector<std::size_t> sizes() const;
};

/// Where the detector is. NaN where a qmap does not say.
struct Scattering {
    double beam_x = 0;
    double beam_y = 0;
    double pixel_m = 0;
    double distance_m = 0;
    double energy_kev = 0;
    double arm_degrees = 0;

    [[nodiscard]] double q_at(double column, double row) const;
    [[nodiscard]] double phi_at(double column, double row) const;
    bool operator==(const Scattering&) const = default;
};

/// A dynamic bin gives one g2 curve. The static bins within it are the units of normalisation.
struct Qmap {
    Shape shape;
    /// 1 for a good pixel.
    std::vector<std::uint8_t> mask{};
    Partition dynamics{};
    Partition statics{};
    Scattering scattering{};
    std::array<std::string, 2> axis_names{"q", "phi"};
    std::array<std::string, 2> axis_units{"Å⁻¹", "deg"};
    /// The label of the dynamic bin that each static bin lies in, or 0 for an empty one. `settle` makes it.
    std::vector<std::uint16_t> dynamic_of_static{};

    [[nodiscard]] std::size_t pixels() const { return shape.pixels(); }
    /// Takes both labels from each pixel that is masked or lacks one. Throws InputError, with `name` as the
    /// subject, if no pixel is left, or if a static bin lies in two dynamic ones.
    void settle(std::string_view name);
    /// Of each dynamic bin, with its static bins weighted equally, as they are in its g2.
    [[nodiscard]] std::vector<double> mean_q_squared() const;
    /// Differs between maps that differ.
    [[nodiscard]] std::string fingerprint() const;
};

struct QmapRecipe {
    Scattering scattering{};
    /// 0 means as far as the unmasked pixels go.
    double q_min = 0;
    double q_max = 0;
    std::size_t rings = 1;
    std::size_t sectors = 1;
    std::size_t subrings = 1;
    std::size_t subsectors = 1;
    bool logarithmic = false;

    [[nodiscard]] static QmapRecipe from(const Settings& settings);
    [[nodiscard]] bool has_geometry() const { return scattering.distance_m > 0 && scattering.energy_kev > 0; }
    bool operator==(const QmapRecipe&) const = default;
};

/// `mask` has 1 for each good pixel. A shape that the FastCCD has only with overscan columns is taken to have
/// them. Throws InputError for a recipe that gives no bins, or too many.
[[nodiscard]] Qmap make_qmap(const QmapRecipe& recipe, Shape shape, std::vector<std::uint8_t> mask);

}  // namespace fccd::xpcs
