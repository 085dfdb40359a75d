#include "processing/laue/geometry_file.h"

#include <algorithm>
#include <bit>
#include <map>

#include "processing/core/text.h"
#include "processing/io/xml.h"

namespace fccd::laue {
namespace {

constexpr double longest_side = 100000;

bool is_side(double pixels) {
    return pixels >= 1 && pixels <= longest_side && pixels == std::floor(pixels);
}

/// dd, xcen, ycen, xbet, xgam and the pixel size, and perhaps rows and columns.
std::optional<Calibration> from_numbers(std::span<const double> n) {
    const bool sized = n.size() == 8 && is_side(n[6]) && is_side(n[7]);
    if ((n.size() != 6 && !sized) || n[0] <= 0 || n[5] <= 0 || n[5] > 10) {
        return std::nullopt;
    }
    return Calibration{n[0],
                       {n[1], n[2]},
                       n[3],
                       n[4],
                       n[5],
                       sized ? static_cast<std::uint32_t>(n[7]) : 0,
                       sized ? static_cast<std::uint32_t>(n[6]) : 0};
}

/// By key in lower case. A value follows a colon, or is the next comment.
std::map<std::string, std::string_view> comments_of(const TextFile& file) {
    std::map<std::string, std::string_view> comments;
    std::string title;
    for (std::string_view line : file.lines()) {
        // A spreadsheet quotes the cells, and adds empty ones.
        line = line.substr(0, line.find_last_not_of(field_separators) + 1);
        line.remove_prefix(line.find_first_not_of(field_separators));
        if (!line.starts_with('#')) {
            continue;
        }
        line = trim(line.substr(1));
        const std::size_t colon = line.find(':');
        if (!title.empty()) {
            comments.emplace(title, line);
        }
        title = colon == std::string_view::npos ? lower_case(line) : "";
        if (colon != std::string_view::npos) {
            comments[lower_case(trim(line.substr(0, colon)))] = trim(line.substr(colon + 1));
        }
    }
    if (const auto direction = comments.find("kf_direction");
        direction != comments.end() && !lower_case(direction->second).starts_with("z>0")) {
        throw file.error_at(direction->second,
                            "only kf_direction Z>0, a detector above the sample, is supported. Describe "
                            "another in a geoN file");
    }
    return comments;
}

Calibration read_det(const TextFile& file) {
    std::ignore = comments_of(file);
    const std::vector<std::string_view> lines = file.lines();
    const auto first =
        std::ranges::find_if(lines, [](std::string_view line) { return !line.starts_with('#'); });
    const std::string_view line = first == lines.end() ? "" : *first;
    if (const auto calibration = from_numbers(parse_numbers(line))) {
        return *calibration;
    }
    throw file.error_at(line,
                        "a .det file starts with dd, xcen, ycen, xbet, xgam, the pixel size in mm, rows and "
                        "columns: numbers with decimal points, and with dd and the sizes above 0");
}

/// geoN has z along the beam and y up.
Vec3 to_lab(const Vec3& geon) {
    return {geon.z, geon.x, geon.y};
}

/// For a list of peaks that does not say how large its image was.
void guess_size(Calibration& calibration, Pixel extent) {
    const double side = std::max({extent.x, extent.y, calibration.centre.x, calibration.centre.y, 1.0});
    calibration.columns = calibration.rows =
        std::bit_ceil(static_cast<std::uint32_t>(std::min(side, longest_side)));
}

}  // namespace

std::optional<Calibration> read_trailer(const TextFile& file) {
    const auto comments = comments_of(file);
    std::vector<double> numbers;
    std::string_view place;
    const auto append = [&](const char* key) {
        if (const auto found = comments.find(key); found != comments.end()) {
            const std::vector<double> more = parse_numbers(found->second, " \t,;\"[]()");
            if (more.empty()) {
                throw file.error_at(found->second,
                                    std::format("{} must be a number, not '{}'", key, found->second));
            }
            numbers.insert(numbers.end(), more.begin(), more.end());
            place = found->second;
        }
    };
    std::ranges::for_each(std::array{"dd", "xcen", "ycen", "xbet", "xgam"}, append);
    if (numbers.empty()) {
        append("detectorparameters");
    }
    if (numbers.empty()) {
        return std::nullopt;
    }
    append("pixelsize");
    append(comments.contains("framedim") ? "framedim" : "frame dimensions");
    if (const auto label = comments.find("ccdlabel");
        numbers.size() == 6 && label != comments.end() && lower_case(label->second) == "scmos") {
        numbers.insert(numbers.end(), {2018, 2016});
    }
    if (const auto calibration = from_numbers(numbers)) {
        return calibration;
    }
    throw file.error_at(
        place, "the geometry needs dd, xcen, ycen, xbet, xgam and pixelsize. Complete it, or give --det");
}

std::string trailer_text(const Calibration& calibration) {
    return std::format(
        "# Calibration parameters\n# dd : {:.10g}\n# xcen : {:.10g}\n# ycen : {:.10g}\n# xbet : {:.10g}\n# "
        "xgam : {:.10g}\n"
        "# pixelsize : {:.10g}\n# framedim : ({}, {})\n# kf_direction : Z>0\n",
        calibration.distance_mm, calibration.centre.x, calibration.centre.y, calibration.beta_degrees,
        calibration.gamma_degrees, calibration.pixel_mm, calibration.rows, calibration.columns);
}

std::string det_text(const Calibration& calibration, const Mat33& ub, std::string_view phase,
                     std::string_view source) {
    return std::format(
        "{:.5f}, {:.4f}, {:.4f}, {:.7f}, {:.7f}, {:.8f}, {}, {}\n"
        "Sample-Detector distance(IM), xO, yO, angle1, angle2, pixelsize, dim1, dim2\n"
        "Calibration done with {} by fccd\nExperimental Data file: {}\nOrientation Matrix:\n{}\n{}",
        calibration.distance_mm, calibration.centre.x, calibration.centre.y, calibration.beta_degrees,
        calibration.gamma_degrees, calibration.pixel_mm, calibration.rows, calibration.columns,
        one_line(phase), one_line(source), matrix_text(ub, ",", ","), trailer_text(calibration));
}

std::string matrix_text(const Mat33& matrix, std::string_view separator, std::string_view between) {
    std::string text = "[";
    for (int i = 0; i < 3; ++i) {
        text += std::format("[{1:.9f}{0}{2:.9f}{0}{3:.9f}]{4}", separator, matrix[i][0], matrix[i][1],
                            matrix[i][2], i < 2 ? between : "]");
    }
    return text;
}

std::string one_line(std::string_view text) {
    std::string line{text};
    std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    return line;
}

Setup::Setup(const Settings& settings)
    : name_{settings.text("det")},
      wanted_{settings.find("detector") != nullptr ? settings.text("detector") : ""} {
    const std::filesystem::path path = name_;
    if (const std::vector<double> numbers = parse_numbers(path.filename().string()); numbers.size() > 1) {
        calibration_ = from_numbers(numbers);
        if (!calibration_) {
            throw InputError{
                "--det must be a file, or DD,XCEN,YCEN,XBET,XGAM,PIXEL with DD and PIXEL above 0, not '{}'",
                name_};
        }
    } else if (!path.empty()) {
        const TextFile file{path};
        if (trim(file.text()).starts_with('<')) {
            read_geon(file);
        } else {
            calibration_ = read_det(file);
        }
    }
}

void Setup::read_geon(const TextFile& file) {
    const XmlNode document = parse_xml(file);
    std::string_view rest = file.text();
    for (const XmlNode& node : document["geoN"]["Detectors"].children) {
        if (node.name != "Detector") {
            continue;
        }
        const auto from = [&](std::string_view tag) {
            return rest.substr(std::min(rest.find(tag), rest.size() - 1));
        };
        rest = from("<Detector ").substr(1);
        const auto numbers = [&](const char* name, std::size_t count, std::string_view unit, auto is_valid) {
            std::vector<double> values = parse_numbers(node[name].text);
            const std::string& stated = node[name]["unit"].text;
            if (values.size() != count || !std::ranges::all_of(values, is_valid) ||
                (!stated.empty() && stated != unit)) {
                throw file.error_at(
                    node[name].name.empty() ? rest : from(std::format("<{}", name)),
                    std::format("a Detector needs <{}> with {} possible values in {}, with decimal points",
                                name, count, unit));
            }
            values.resize(3);
            return Vec3{values[0], values[1], values[2]};
        };
        const auto any = [](double /*value*/) { return true; };
        const Vec3 pixels = numbers("Npixels", 2, "pixels", is_side);
        const Vec3 size = numbers("size", 2, "mm", [](double value) { return value > 0; });
        const Mat33 rotation = rotation_about(numbers("R", 3, "radian", any));
        const Vec3 centre = to_lab(rotation * numbers("P", 3, "mm", any));
        const Vec3 step_x = to_lab(rotation * Vec3{size.x / pixels.x, 0, 0});
        const Vec3 step_y = to_lab(rotation * Vec3{0, size.y / pixels.y, 0});
        panels_.push_back(
            {node["ID"].text,
             node["N"].text,
             {centre - step_x * ((pixels.x + 1) / 2) - step_y * ((pixels.y + 1) / 2), step_x, step_y,
              static_cast<std::uint32_t>(pixels.x), static_cast<std::uint32_t>(pixels.y)}});
    }
    if (panels_.empty()) {
        throw file.error_at("<", "there is no geoN/Detectors/Detector. Give a geoN file or a .det file");
    }
    if (!wanted_.empty()) {
        std::ignore = panel(wanted_);
    }
}

const Setup::Panel& Setup::panel(const std::string& id) const {
    std::string known;
    for (const Panel& each : panels_) {
        if (id.empty() ? panels_.size() == 1 : each.id == id || each.number == id) {
            return each;
        }
        known += std::format("{}{} ({})", known.empty() ? "" : ", ", each.number, each.id);
    }
    throw InputError{"{} has the detectors {}, {}", name_, known,
                     id.empty() ? "so choose one with --detector" : std::format("but not '{}'", id)};
}

std::string Setup::fingerprint() const {
    std::string text = calibration_ ? trailer_text(*calibration_) : "";
    for (const auto& [id, number, detector] : panels_) {
        text += std::format(
            "{} {}\n", id,
            matrix_text(Mat33::from_columns(detector.origin, detector.step_x, detector.step_y), ",", ","));
    }
    return text;
}

Detector Setup::detector_for(const Exposure& exposure) const {
    if (empty()) {
        throw InputError{"an image needs a geometry. Give --det"};
    }
    Detector detector = calibration_
                            ? calibration_->detector()
                            : panel(exposure.detector_id.empty() ? wanted_ : exposure.detector_id).detector;
    const auto [columns, rows] =
        std::pair{static_cast<std::uint32_t>(exposure.columns), static_cast<std::uint32_t>(exposure.rows)};
    // LaueTools' files give the two sides in either order.
    const bool fits = calibration_ ? detector.columns == 0 || std::minmax(columns, rows) ==
                                                                  std::minmax(detector.columns, detector.rows)
                                   : exposure.start[0] + columns * exposure.binning[0] <= detector.columns &&
                                         exposure.start[1] + rows * exposure.binning[1] <= detector.rows;
    if (!fits) {
        throw InputError{"the image has {}x{} pixels, but {} is for {}x{}",
                         columns,
                         rows,
                         name_,
                         detector.columns,
                         detector.rows};
    }
    if (!calibration_) {
        const auto shift = [&](std::size_t axis) {
            return exposure.start.at(axis) + (1 - exposure.binning.at(axis)) / 2;
        };
        detector.origin = detector.position({shift(0), shift(1)}) - Vec3{1e-3 * exposure.depth_um, 0, 0};
        detector.step_x *= exposure.binning[0];
        detector.step_y *= exposure.binning[1];
    }
    detector.columns = columns;
    detector.rows = rows;
    return detector;
}

Detector Setup::detector_for(const std::optional<Calibration>& own, Pixel extent) const {
    if (is_geon()) {
        return panel(wanted_).detector;
    }
    std::optional<Calibration> calibration = calibration_ ? calibration_ : own;
    if (!calibration) {
        throw InputError{"this list of peaks has no geometry. Give --det"};
    }
    if (calibration->columns == 0) {
        guess_size(*calibration, extent);
    }
    return calibration->detector();
}

}  // namespace fccd::laue
