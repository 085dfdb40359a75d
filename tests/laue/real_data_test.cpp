#include <gtest/gtest.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "processing/laue/orientation.h"
#include "processing/laue/scan_layout.h"
#include "processing/laue/strain.h"

namespace fccd::laue {
namespace {

using Json = nlohmann::json;

/// Each part alone, against reference answers for real patterns.
class RealData : public testing::TestWithParam<const char*> {
protected:
    void SetUp() override {
        const char* named = std::getenv("FCCD_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
        folder = std::filesystem::path{named != nullptr ? named : FCCD_USUAL_TEST_DATA} / "laue";
        if (!exists(folder)) {
            ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs " << folder;  // NOLINT(concurrency-mt-unsafe)
            GTEST_SKIP() << "the reference data is absent; FCCD_TEST_DATA names its folder";
        }
    }

    /// The rows that are all numbers.
    [[nodiscard]] static std::vector<std::vector<double>> rows_of(const std::filesystem::path& path) {
        const TextFile file{path};
        std::vector<std::vector<double>> rows;
        for (const std::string_view line : file.lines()) {
            rows.push_back(parse_numbers(line));
        }
        std::erase(rows, std::vector<double>{});
        return rows;
    }

    std::filesystem::path folder;
};

/// One whose extinctions are the rule that the answer names.
Phase phase_of(const Json& answers, const Json& name) {
    const Json& phase =
        *std::ranges::find(answers["phases"], name, [](const Json& each) { return each["name"]; });
    const std::string rule = phase["reflection_rule"];
    if (rule == "diamond" || rule == "fcc") {
        return load_phases(name.get<std::string>()).front();
    }
    const std::array<double, 6> cell = phase["lattice"];
    return parse_cif(
        {"phase",
         std::format("data_a _cell_length_a {} _cell_length_b {} _cell_length_c {} _cell_angle_gamma {} "
                     "_space_group_name_H-M_alt {}",
                     cell[0], cell[1], cell[2], cell[5], rule == "none" ? "Pmmm" : rule)});
}

Mat33 matrix_of(const Json& rows) {
    return Mat33::from_columns({rows[0][0], rows[1][0], rows[2][0]}, {rows[0][1], rows[1][1], rows[2][1]},
                               {rows[0][2], rows[1][2], rows[2][2]});
}

void expect_near(const Tensor& ours, const Tensor& theirs, double limit) {
    for (std::size_t i = 0; i < ours.size(); ++i) {
        EXPECT_NEAR(ours.at(i), theirs.at(i), limit) << tensor_components.at(i);
    }
}

void expect_reference_strain(const Json& reference, const Phase& phase, const Detector& detector,
                             std::span<Match> matches) {
    Grain grain;
    set_strain(refine(nearest_rotation(matrix_of(reference["UB"])), phase.b0, detector, matches, true), phase,
               {sample_frame(40)}, grain);
    expect_near(grain.strain.crystal, reference["strain_crystal"], 0.005);
    expect_near(grain.strain.lab, reference["strain_lab"], 0.005);
    expect_near(grain.strain.sample, reference["strain_sample"], 0.005);
    EXPECT_NEAR(mean_residual(matches), reference["mean_residual_px"], 0.001);
}

TEST_P(RealData, GivesTheReferenceSpotsEnergiesResidualsAndStrains) {
    const Json answers = Json::parse(TextFile{folder / GetParam() / "expected.json"}.text());
    const Json& given = answers["calibration"];
    const Detector detector = Calibration{given["dd_mm"],    {given["xcen"], given["ycen"]},
                                          given["xbet_deg"], given["xgam_deg"],
                                          given["pixel_mm"], given["width"],
                                          given["height"]}
                                  .detector();
    const auto peaks = rows_of(folder / GetParam() / answers["peak_file"].get<std::string>());
    const auto all_spots = rows_of(folder / GetParam() / "spots.csv");

    for (double index = 0; const Json& reference : answers["reference"]["grains"]) {
        const Phase phase = phase_of(answers, reference["phase"]);
        const Mat33 ub = matrix_of(reference["UB"]);
        const auto predicted =
            Reflections{phase, {answers["energy_keV"][0], answers["energy_keV"][1]}}.predict(ub, detector);
        EXPECT_NEAR(static_cast<double>(predicted.size()), reference["spots_predicted"], 1);

        std::vector<Match> matches;
        for (const std::vector<double>& row : all_spots) {  // row, grain, h, k, l, energy, residual
            if (row[1] != index) {
                continue;
            }
            const Miller hkl{static_cast<std::int16_t>(row[2]), static_cast<std::int16_t>(row[3]),
                             static_cast<std::int16_t>(row[4])};
            const std::vector<double>& peak = peaks.at(static_cast<std::size_t>(row[0]));
            const auto spot = std::ranges::find(predicted, hkl, &Predicted::hkl);
            ASSERT_NE(spot, predicted.end());
            EXPECT_NEAR(spot->energy_kev, row[5], 0.001);
            EXPECT_NEAR(std::hypot(spot->pixel.x - peak[2], spot->pixel.y - peak[3]), row[6], 0.002);
            matches.push_back({0, {peak[2], peak[3]}, hkl});
        }
        expect_reference_strain(reference, phase, detector, matches);
        ++index;
    }
}

INSTANTIATE_TEST_SUITE_P(Laue, RealData,
                         testing::Values("ge_image", "ge_marccd", "gan_on_si", "moo3", "sic_4h", "uo2_poly"));

TEST_F(RealData, GivesTheColoursStressesAndGridOfAPublishedMap) {
    const Phase phase = load_phases("UO2").front();
    const Stiffness silicon = Stiffness::parse("165.64,63.94,79.51", phase);
    std::vector<Position> positions;
    for (const std::vector<double>& row : rows_of(folder / "uo2_poly/map_summary.dat")) {
        positions.push_back({row.at(5), row.at(6)});
        if (row[2] == 0) {
            continue;
        }
        const auto axis = [&](std::size_t first) {
            return Vec3{row[first + 1], -row[first], row[first + 2]};
        };
        const auto tensor = [&](std::size_t i) {
            return Tensor{row[i], row[i + 1], row[i + 2], row[i + 3], row[i + 4], row[i + 5]};
        };
        const Mat33 orientation = nearest_rotation(Mat33::from_columns(axis(7), axis(10), axis(13)));
        const Colour colour = PoleFigureKey{phase}(orientation.left_multiply(sample_frame(40).row_copy(2)));
        for (std::size_t i = 0; i < 3; ++i) {
            EXPECT_NEAR(colour.at(i) / 255.0, row[31 + i], 0.05);
        }
        expect_near(to_tensor(0.01 * to_matrix(silicon.stress(tensor(43)))), tensor(55), 1e-4);  // in 100 MPa
        EXPECT_NEAR(von_mises(tensor(55)), row.at(80), 1e-4);
    }
    EXPECT_EQ(positions.size(), 610U);
    EXPECT_EQ(fit_grid(positions).columns, 61U);
    EXPECT_EQ(fit_grid(positions).rows, 10U);
}

}  // namespace
}  // namespace fccd::laue
