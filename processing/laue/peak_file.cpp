#include "processing/laue/peak_file.h"

#include <algorithm>

#include "processing/core/text.h"

namespace fccd::laue {
namespace {

constexpr float fwhm_per_sigma = 2.354820F;
constexpr std::size_t most_peaks = 100000;

/// The line that names the columns.
class Header {
public:
    explicit Header(std::string_view line) {
        for (const std::string_view name : split(line, std::string{field_separators} + "#")) {
            names_.push_back(lower_case(name));
        }
    }

    [[nodiscard]] std::size_t size() const { return names_.size(); }
    /// The first of these that there is, or `size()`.
    [[nodiscard]] std::size_t column(std::initializer_list<std::string_view> choices) const {
        for (const std::string_view name : choices) {
            if (const auto found = std::ranges::find(names_, name); found != names_.end()) {
                return static_cast<std::size_t>(found - names_.begin());
            }
        }
        return size();
    }
    [[nodiscard]] std::size_t x() const { return column({"peak_x", "xexp", "x"}); }
    [[nodiscard]] std::size_t y() const { return column({"peak_y", "yexp", "y"}); }

private:
    std::vector<std::string> names_;
};

Peak peak_of(const Header& header, std::span<const std::string_view> fields) {
    const auto number = [&](std::size_t column) {
        const std::vector<double> value =
            column < header.size() ? parse_numbers(fields[column]) : std::vector{0.0};
        return value.empty() ? missing : value[0];
    };
    const auto named = [&](std::initializer_list<std::string_view> names) {
        return static_cast<float>(number(header.column(names)));
    };
    const float height = named({"peak_isub", "i", "intensity", "peak_itot"});
    const float first_width = fwhm_per_sigma * std::abs(named({"peak_fwaxmaj"}));
    const float second_width = fwhm_per_sigma * std::abs(named({"peak_fwaxmin"}));
    return {{number(header.x()), number(header.y())},
            height,
            height,
            named({"peak_bkg"}),
            std::max(first_width, second_width),
            std::min(first_width, second_width),
            named({"peak_inclination"}),
            named({"xdev"}),
            named({"ydev"}),
            named({"ipixmax"})};
}

std::string block(std::string_view title, const Mat33& matrix) {
    return std::format("#{}\n#{}\n", title, matrix_text(matrix, " ", "\n# "));
}

std::string fit_blocks(const Grain& grain, const Phase& phase) {
    std::string text = block("UB matrix in q= (UB) B0 G* ", grain.ub) +
                       block("B0 matrix in q= UB (B0) G*", phase.b0) +
                       block("UBB0 matrix in q= (UB B0) G*", grain.ub * phase.b0);
    if (!std::isnan(grain.equivalent_strain)) {
        const std::array<double, 6> cell = cell_of(grain.ub * phase.b0);
        const double scale = cell_of(phase.b0)[0] / cell[0];  // the volume is not measured, so a is kept
        text +=
            block("deviatoric strain in direct crystal frame (10-3 unit)", to_matrix(grain.strain.crystal)) +
            block("deviatoric strain in sample2 frame (10-3 unit)", to_matrix(grain.strain.sample)) +
            std::format("#new lattice parameters\n#[{:.7f} {:.7f} {:.7f} {:.7f} {:.7f} {:.7f}]\n",
                        scale * cell[0], scale * cell[1], scale * cell[2], cell[3], cell[4], cell[5]);
    }
    return text;
}

}  // namespace

std::vector<Peak> read_peaks(const TextFile& file) {
    std::optional<Header> header;
    std::vector<Peak> peaks;
    for (const std::string_view line : file.lines()) {
        const std::vector<std::string_view> fields = split(line.substr(0, line.find('#')), field_separators);
        if (peaks.empty()) {
            if (Header names{line}; std::max(names.x(), names.y()) < names.size()) {
                header = std::move(names);
                continue;
            }
        }
        if (!header || fields.empty()) {
            continue;
        }
        if (fields.size() != header->size()) {
            throw file.error_at(
                line,
                std::format("there are {} values under {} column names. Check for gaps and decimal commas",
                            fields.size(), header->size()));
        }
        const Peak& peak = peaks.emplace_back(peak_of(*header, fields));
        if (!std::isfinite(peak.centre.x + peak.centre.y + peak.intensity)) {
            throw file.error_at(line, "the position or the intensity is not a number");
        }
        if (peaks.size() > most_peaks) {
            throw file.error_at(line, std::format("a pattern has at most {} peaks", most_peaks));
        }
    }
    if (!header) {
        throw InputError{
            "{} is not an image, and has no line that names the columns of a list of peaks, such as: 2theta "
            "chi X Y I",
            file.name()};
    }
    std::ranges::stable_sort(peaks, std::greater{}, &Peak::intensity);
    return peaks;
}

std::string dat_text(const Pattern& pattern) {
    std::string text =
        "peak_X peak_Y peak_Itot peak_Isub peak_fwaxmaj peak_fwaxmin peak_inclination Xdev Ydev peak_bkg "
        "Ipixmax\n";
    for (const Peak& peak : pattern.peaks) {
        text += std::format("{:.4f} {:.4f} {:.2f} {:.2f} {:.3f} {:.3f} {:.3f} {:.3f} {:.3f} {:.2f} {:.0f}\n",
                            peak.centre.x, peak.centre.y, peak.amplitude + peak.background, peak.amplitude,
                            peak.fwhm_major / fwhm_per_sigma, peak.fwhm_minor / fwhm_per_sigma,
                            peak.inclination, peak.shift_x, peak.shift_y, peak.background, peak.highest);
    }
    return text + std::format("# From: {}\n# position_definition : 1\n", one_line(pattern.file));
}

std::string cor_text(const Pattern& pattern) {
    std::string text = "2theta chi X Y I\n";
    for (const Peak& peak : pattern.peaks) {
        const auto [two_theta, chi] = pattern.point.detector.angles_at(peak.centre);
        text += std::format("{:.7f} {:.7f} {:.6f} {:.6f} {:.3f}\n", two_theta, chi, peak.centre.x,
                            peak.centre.y, peak.intensity);
    }
    const auto calibration = Calibration::of(pattern.point.detector);
    return text + std::format("# From: {}\n{}", one_line(pattern.file),
                              calibration ? trailer_text(*calibration) : "");
}

std::string fit_text(const Pattern& pattern, std::size_t grain_index, const Phase& phase) {
    const Grain& grain = pattern.grains.at(grain_index);
    std::string text = std::format(
        "#Strain and Orientation Refinement from experimental file: {}\n#File created by fccd\n"
        "#Number of indexed spots: {}\n#Element\n#{}\n#grainIndex\n#G_{}\n#Mean Deviation(pixel): {:.3f}\n"
        "##spot_index intensity h k l 2theta Chi Xexp Yexp Energy GrainIndex PixDev\n",
        one_line(pattern.file), grain.spots, one_line(phase.name), grain_index, grain.residual_px);
    for (const Spot& spot : pattern.spots) {
        if (spot.grain == grain_index) {
            const Peak& peak = pattern.peaks.at(spot.peak);
            const auto [two_theta, chi] = pattern.point.detector.angles_at(peak.centre);
            text +=
                std::format("{} {:.3f} {} {} {} {:.6f} {:.6f} {:.6f} {:.6f} {:.6f} {} {:.6f}\n", spot.peak,
                            peak.intensity, spot.hkl[0], spot.hkl[1], spot.hkl[2], two_theta, chi,
                            peak.centre.x, peak.centre.y, spot.energy_kev, grain_index, spot.residual_px);
        }
    }
    text += fit_blocks(grain, phase);
    if (const auto model = Calibration::of(pattern.point.detector)) {
        text += std::format(
            "#DetectorParameters\n#[{:.10g}, {:.10g}, {:.10g}, {:.10g}, "
            "{:.10g}]\n#pixelsize\n#{:.10g}\n#Frame dimensions\n#[{}, {}]\n",
            model->distance_mm, model->centre.x, model->centre.y, model->beta_degrees, model->gamma_degrees,
            model->pixel_mm, model->rows, model->columns);
    }
    return text;
}

}  // namespace fccd::laue
