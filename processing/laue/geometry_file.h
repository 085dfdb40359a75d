#pragma once

#include <optional>
#include <vector>

#include "processing/io/text_file.h"
#include "processing/laue/detector.h"
#include "processing/laue/detector_image.h"

namespace fccd::laue {

/// The geometry that the user gave: LaueTools' five parameters, the detectors of a geoN file, or none.
class Setup {
public:
    /// Takes "det", and "detector" if there is such a setting. Throws InputError with the line.
    explicit Setup(const Settings& settings);

    [[nodiscard]] bool empty() const { return !calibration_ && panels_.empty(); }
    [[nodiscard]] bool is_geon() const { return !panels_.empty(); }
    [[nodiscard]] const std::optional<Calibration>& calibration() const { return calibration_; }
    /// The same for two setups only if their numbers are.
    [[nodiscard]] std::string fingerprint() const;

    /// For an image. Throws InputError if the geometry is not that of its detector.
    [[nodiscard]] Detector detector_for(const Exposure& exposure) const;
    /// For a list of peaks, with the geometry that its file holds. `extent` is the largest X and Y in it.
    [[nodiscard]] Detector detector_for(const std::optional<Calibration>& own, Pixel extent) const;

private:
    struct Panel {
        std::string id;
        std::string number;
        /// Without binning.
        Detector detector;
    };

    void read_geon(const TextFile& file);
    [[nodiscard]] const Panel& panel(const std::string& id) const;

    std::string name_;
    std::string wanted_;
    std::optional<Calibration> calibration_;
    std::vector<Panel> panels_;
};

/// The calibration in the "# key : value" lines of a .cor file, or in the blocks of a .fit file.
[[nodiscard]] std::optional<Calibration> read_trailer(const TextFile& file);
[[nodiscard]] std::string trailer_text(const Calibration& calibration);

[[nodiscard]] std::string det_text(const Calibration& calibration, const Mat33& ub, std::string_view phase,
                                   std::string_view source);

/// As "[[a b c]" and so on, with `between` after each row but the last.
[[nodiscard]] std::string matrix_text(const Mat33& matrix, std::string_view separator,
                                      std::string_view between);
/// Without line breaks, so that a name stays within its line.
[[nodiscard]] std::string one_line(std::string_view text);

}  // namespace fccd::laue
