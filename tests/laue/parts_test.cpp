#include <gmock/gmock.h>

#include <random>

#include "processing/io/folder_watch.h"
#include "processing/io/tiff_writer.h"
#include "processing/laue/orientation.h"
#include "processing/laue/pattern_stage.h"
#include "processing/laue/result_file.h"
#include "processing/laue/scan_sink.h"
#include "processing/laue/simulator.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/simd_targets.h"

namespace fccd::laue {
namespace {

using namespace std::chrono_literals;

class LaueKernels : public test::OnEveryTarget {};
INSTANTIATE_TEST_SUITE_P(Simd, LaueKernels, test::simd_targets(), test::target_name);

/// One peak of FWHM 5 by 3 at 30 degrees, on a slope, beside a gap and a hot pixel.
DetectorImage one_peak(const std::function<double(double)>& profile) {
    DetectorImage image;
    image.reset(203, 150);
    for (int i = 0; i < 203 * 150; ++i) {
        const std::div_t place = std::div(i, 203);
        const Vec3 offset =
            rotation_about({0, 0, -30 * degree}) * Vec3{place.rem - 194.3, place.quot - 70.8, 0};
        const double value =
            500 + 0.1 * place.rem + 9000 * profile(std::pow(offset.x / 2.5, 2) + std::pow(offset.y / 1.5, 2));
        image.pixels()[i] = place.quot == 74 ? -1.0F : static_cast<float>(value);
    }
    image.pixels()[5000] = 30000;
    apply_conventions(SampleType::i32, image);
    return image;
}

TEST_P(LaueKernels, EachProfileIsFittedAlsoWithASaturatedTop) {
    const std::map<std::string, std::function<double(double)>> profiles{
        {"gaussian", [](double r2) { return std::pow(2, -r2); }},
        {"lorentzian", [](double r2) { return 1 / (1 + r2); }},
        {"pearson", [](double r2) { return std::pow(1 + (std::pow(2, 0.25) - 1) * r2, -4); }}};
    for (const auto& [name, profile] : profiles) {
        Settings settings{"laue peaks"};
        settings.set("profile", name);
        settings.set("pearson_exponent", "0");
        DetectorImage image = one_peak(profile);
        image.saturation = 6000;
        std::ranges::replace_if(
            image.pixels(), [](float value) { return value > 6000 && value < 30000; }, 6000);
        const std::vector<Peak> peaks = PeakSearch{settings}.find(image).peaks;

        ASSERT_EQ(peaks.size(), 1U) << name;
        EXPECT_NEAR(peaks[0].centre.x, 195.3, 0.01);
        EXPECT_NEAR(peaks[0].centre.y, 71.8, 0.01);
        EXPECT_NEAR(peaks[0].amplitude, 9000, 50);
        EXPECT_NEAR(peaks[0].fwhm_major, 5, 0.03);
        EXPECT_NEAR(peaks[0].fwhm_minor, 3, 0.03);
        EXPECT_NEAR(peaks[0].inclination, 30, 0.3);
    }
}

TEST_P(LaueKernels, AGrainAndItsTwinAreBothFoundAndShareSpots) {
    Settings settings{"laue index"};
    settings.set("phase", "Cu");
    const Mat33 parent = rotation_about({0.3, -0.2, 0.1});
    const Mat33 twin = parent * rotation_about(Vec3{1, -1, 1}.changed_magnitude(60 * degree));
    Pattern pattern{{.detector = Calibration{70, {1000, 1000}, 0, 0, 0.08, 2048, 2048}.detector()}};
    const Reflections reflections{load_phases("Cu").front(), {5, 22}};
    for (const Mat33& ub : {parent, twin}) {
        for (const Predicted& spot : reflections.predict(ub, pattern.point.detector)) {
            if (std::ranges::none_of(pattern.peaks, [&](const Peak& peak) {
                    return std::abs(peak.centre.x - spot.pixel.x) < 1e-6;
                })) {
                pattern.peaks.push_back({spot.pixel, static_cast<float>(100 / spot.energy_kev)});
            }
        }
    }
    sort_by_intensity(pattern.peaks);
    Indexer{settings, 40}.index(pattern);

    ASSERT_EQ(pattern.grains.size(), 2U);
    EXPECT_EQ(pattern.grains[1].twin_of, 0);
    EXPECT_GT(pattern.grains[1].spots_shared, 5U);
    EXPECT_EQ(pattern.grains[1].spots, pattern.grains[1].spots_predicted);
}

TEST(LaueScore, IsTheTailOfTheBinomial) {
    EXPECT_NEAR(surprise(9, 10, 0.5), -std::log10(11.0 / 1024), 1e-9);
    EXPECT_NEAR(surprise(200, 200, 1e-3), 600, 1e-6);
}

TEST(LaueOrientation, ColoursAndAnglesDoNotDependOnTheEquivalentThatWasFound) {
    std::mt19937 random{3};
    std::normal_distribution normal;
    for (const auto& [name, order] :
         {std::pair{"Si", 24U}, {"GaN", 12U}, {"Sn", 8U}, {"Al2O3", 6U}, {"quartz", 6U}}) {
        const Phase phase = load_phases(name).front();
        ASSERT_EQ(phase.rotations.size(), order);
        const PoleFigureKey key{phase};
        EXPECT_EQ(key({0, 0, 1}), (Colour{255, 0, 0}));
        const Vec3 direction{normal(random), normal(random), normal(random)};
        const Mat33 orientation = rotation_about(direction);
        for (const Mat33& symmetry : phase.rotations) {
            EXPECT_EQ(key(symmetry * -direction), key(direction)) << name;
            EXPECT_NEAR(misorientation(phase, orientation,
                                       rotation_about({0, 3 * degree, 0}) * orientation * symmetry),
                        3, 1e-6);
        }
    }
}

TEST(LaueOrientation, HexagonalAndTrigonalAxesAreWhereTheyBelong) {
    const Phase nitride = load_phases("GaN").front();
    const Vec3 a_axis = nitride.to_crystal.row_copy(0);
    EXPECT_EQ(PoleFigureKey{nitride}(a_axis), (Colour{0, 255, 0}));
    EXPECT_EQ(PoleFigureKey{nitride}(nitride.b0.column_copy(0)), (Colour{0, 0, 255}));

    const Phase corundum = load_phases("Al2O3").front();
    EXPECT_NEAR(misorientation(corundum, {}, rotation_about(a_axis * std::numbers::pi)), 0, 1e-4);
    EXPECT_NEAR(misorientation(corundum, {}, rotation_about({std::numbers::pi, 0, 0})), 60, 1e-6);
}

TEST(LaueStress, AFreeSurfaceCarriesNone) {
    const Phase phase = load_phases("GaN").front();
    const Refinement fit{rotation_about({0.4, 0.1, -0.7}) * to_matrix({1.001, 1, 0.999, 0, 2e-4, 0}),
                         std::vector<double>(36)};
    Grain grain;
    set_strain(fit, phase, {sample_frame(40), Stiffness::parse("390,145,106,398,105", phase), true}, grain);

    EXPECT_NEAR(grain.stress.sample[2], 0, 1e-9);
    EXPECT_GT(grain.von_mises, 100);
    EXPECT_THROW(std::ignore = Stiffness::parse("390,145,105", phase), InputError);
}

TEST(LaueMaps, KernelAveragesBoundariesAndGrainsOfOneRow) {
    const Phase phase = load_phases("Cu").front();
    const auto turned = [](double angle) {
        return rotation_about(Vec3{1, 1, 1}.changed_magnitude(angle * degree));
    };
    const std::array orientations{turned(0), turned(121), turned(5), turned(65), turned(90)};
    std::array<Crystallite, 6> cells{};
    std::ranges::transform(orientations, cells.begin(),
                           [&](const Mat33& each) { return Crystallite{&phase, &each}; });
    const GrainMap map{{.columns = 6, .rows = 1}, cells};

    const auto near = [](std::initializer_list<double> values) {
        return testing::Pointwise(testing::NanSensitiveFloatNear(0.01F),
                                  std::vector<float>(values.begin(), values.end()));
    };
    EXPECT_THAT(map.kernel_average, near({1, 2.5, 4, missing, missing, missing}));
    EXPECT_THAT(map.boundary, near({0, 1, 3, 2, 0, missing}));
    EXPECT_THAT(map.grain, near({0, 0, 0, 1, 2, missing}));
    EXPECT_THAT(map.deviation, near({2, 1, 3, 0, 0, missing}));
}

TEST(FolderWatch, HandsOverEachFileOnceWhenItIsQuietAndClosed) {
    const test::ScratchFolder folder;
    FolderWatch watch{folder / "", {.patterns = {"*.tif"}, .quiet = 1s}};
    const auto start = FolderWatch::Clock::now();
    for (const char* name : {"a10.TIF", "a9.tif", ".hidden.tif", "a.txt"}) {
        std::ofstream{folder / name} << "whole";
    }
    EXPECT_THAT(watch.poll(start), testing::IsEmpty());
    std::ofstream{folder / "b.tif"} << "half";
    EXPECT_THAT(watch.poll(start + 1s), testing::ElementsAre(folder / "a9.tif", folder / "a10.TIF"));
    std::ofstream{folder / "b.tif", std::ios::app} << " and the rest";
    EXPECT_THAT(watch.poll(start + 2s), testing::IsEmpty());
    EXPECT_THAT(watch.poll(start + 3s), testing::ElementsAre(folder / "b.tif"));
    EXPECT_THAT(watch.poll(start + 60s), testing::IsEmpty());
}

TEST(LaueResultFile, ShowsAPointWithItsImageAndSpots) {
    const test::ScratchFolder folder;
    const Detector detector = Calibration{70, {256, 256}, 0, 0, 0.3, 512, 512}.detector();
    const std::vector<std::uint16_t> pixels =
        Simulator{{load_phases("Ni"), {5, 22}, detector, {.columns = 3, .rows = 2}}}.record({1, 1}, 0);
    OutputFile image{folder / "a.tif", false};
    TiffWriter{image, 512, 512, 0}.add_page(pixels);
    image.publish();
    Settings settings{"laue index"};
    for (const auto& [name, text] :
         {std::pair{"phase", "Ni"}, {"det", "70,256,256,0,0,0.3"}, {"scan", "3x2"}}) {
        settings.set(name, text);
    }
    settings.set("out", (folder / "result.h5").string());
    PatternStage stage{settings};
    Buffer item;
    Buffer result;
    Pattern{{.index = 4}, image.path()}.pack(item);
    stage.process(item.bytes(), result);
    ScanSink sink{settings, stage.description(settings), [](auto&&...) {}};
    sink.consume(result.bytes());
    sink.finish(false);

    EXPECT_FALSE(ResultFile::is_result(image.path()));
    ResultFile file{folder / "result.h5"};
    EXPECT_FALSE(file.refresh());
    EXPECT_EQ(file.progress().indexed, 1U);
    EXPECT_EQ(file.values("grains").at(1, 1), 1);
    EXPECT_EQ(file.colours("ipf_z").size(), 6U);
    EXPECT_FALSE(file.point(0, 0));
    const PointView view = file.point(1, 1).value_or(PointView{});
    ASSERT_EQ(view.grains.size(), 1U);
    EXPECT_EQ(std::ranges::count(view.predicted, true, &PointView::Predicted::found), view.grains[0].spots);
    for (const PointView::Predicted& spot : view.predicted) {
        EXPECT_TRUE(!spot.found || !(view.image.at(std::lround(spot.column), std::lround(spot.row)) < 1180));
    }
}

}  // namespace
}  // namespace fccd::laue
