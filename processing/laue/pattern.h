#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "processing/core/buffer.h"
#include "processing/laue/detector.h"

// The records of a scan. They travel between ranks, and are stored in the result file, as they are here.
namespace fccd::laue {

struct Peak {
    Pixel centre{};
    /// Summed over the peak, less the background.
    float intensity = 0;
    float amplitude = 0;
    float background = 0;
    /// Full widths at half height, in pixels.
    float fwhm_major = 0;
    float fwhm_minor = 0;
    /// Of the major axis, from x towards y, in degrees.
    float inclination = 0;
    /// From the highest pixel to the centre.
    float shift_x = 0;
    float shift_y = 0;
    float highest = 0;
};

using Miller = std::array<std::int16_t, 3>;

/// A peak that a grain explains.
struct Spot {
    /// An earlier grain explains it too, and has it in its fit.
    static constexpr std::uint16_t shared = 1;
    /// It lies too far off to be in the fit.
    static constexpr std::uint16_t outlier = 2;

    // Counted within the pattern.
    std::uint32_t peak = 0;
    std::uint32_t grain = 0;
    Miller hkl{};
    std::uint16_t flags = 0;
    float energy_kev = 0;
    float residual_px = 0;
};

/// One tensor in each frame.
struct Tensors {
    Tensor crystal = missing_tensor;
    Tensor lab = missing_tensor;
    Tensor sample = missing_tensor;
};

struct Grain {
    static constexpr std::uint32_t low_score = 1;
    static constexpr std::uint32_t high_strain = 2;
    /// Another phase explains the same peaks almost as well.
    static constexpr std::uint32_t ambiguous_phase = 4;
    static constexpr std::array doubt_names{"low_score", "high_strain", "ambiguous_phase"};

    /// Rotation and strain, without the cell: q = UB B0 (h, k, l).
    Mat33 ub{};
    std::uint32_t phase = 0;
    /// Any of the bits above makes the grain suspect.
    std::uint32_t doubts = 0;
    /// An earlier grain of the pattern whose Σ3 twin it is, or -1.
    std::int32_t twin_of = -1;
    std::uint32_t spots = 0;
    std::uint32_t spots_shared = 0;
    std::uint32_t spots_predicted = 0;
    /// The mean over the spots in the fit.
    double residual_px = 0;
    /// -log10 of the chance that so many peaks match by accident.
    double score = 0;
    /// Of the spots that are not shared.
    double intensity = 0;
    /// Deviatoric, in 1e-3. NaN with too few spots.
    Tensors strain{};
    Tensors strain_error{};
    double equivalent_strain = missing;
    /// In MPa. NaN without a stiffness.
    Tensors stress{};
    double von_mises = missing;

    /// The names of its doubts, separated by spaces.
    [[nodiscard]] std::string doubt_text() const;
};

/// Calls `visit` with the name and the value of each of the nine tensors.
void for_each_tensor(const Grain& grain, const std::function<void(const std::string&, const Tensor&)>& visit);

enum class Status : std::uint8_t { indexed, no_grain, blank, saturated, unreadable };
inline constexpr std::array status_names{"indexed", "no_grain", "blank", "saturated", "unreadable"};

[[nodiscard]] inline const char* name_of(Status status) {
    return status_names.at(static_cast<std::size_t>(status));
}

struct Point {
    /// The image's number: that in the name of its file, or else its place in the input.
    std::int64_t number = 0;
    /// Its place in the scan, from 0.
    std::int64_t index = 0;
    /// Its place in its file.
    std::uint64_t frame = 0;
    /// In scan coordinates. NaN if the scan has no place for it.
    double x = missing;
    double y = missing;
    Detector detector{};
    std::uint32_t peaks = 0;
    /// The median over its peaks.
    float fwhm_px = 0;
    /// The time that it took, from the file to the strain.
    float seconds = 0;
    Status status = Status::unreadable;
};

/// All that is known of one scan point.
struct Pattern {
    Point point{};
    std::string file{};
    /// Why it is unreadable, or a warning.
    std::string note{};
    /// The brightest first.
    std::vector<Peak> peaks{};
    /// In the order in which they were found.
    std::vector<Grain> grains{};
    std::vector<Spot> spots{};

    void pack(Buffer& bytes) const;
    /// Leaves in `bytes` what follows the pattern.
    [[nodiscard]] static Pattern unpack(std::span<const std::byte>& bytes);
};

}  // namespace fccd::laue
