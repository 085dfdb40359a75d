#include <gtest/gtest.h>

#include <random>

#include "processing/core/error.h"
#include "processing/mosaic/correlation.h"
#include "processing/mosaic/name_pattern.h"
#include "processing/mosaic/placement.h"

namespace fccd::mosaic {
namespace {

Patch noise(const Box& box, std::mt19937& random) {
    Patch patch{box};
    std::ranges::generate(patch.values, [&] { return std::normal_distribution<float>{1, 3}(random); });
    return patch;
}

/// From the definition.
double plain_ncc(const Patch& first, const Patch& second, Index x, Index y) {
    const Box shared = first.box & second.box.moved(x, y);
    std::vector<Vector> values;
    Vector mean;
    for (Index i = 0; i < shared.area(); ++i) {
        const Index column = shared.left + i % shared.columns();
        const Index row = shared.top + i / shared.columns();
        values.push_back({*first.at(column, row), *second.at(column - x, row - y)});
        mean = mean + values.back() * (1 / static_cast<double>(shared.area()));
    }
    double product = 0;
    Vector squares;
    for (const Vector& value : values) {
        const double a = value.x - mean.x;
        const double b = value.y - mean.y;
        product += a * b;
        squares = squares + Vector{a * a, b * b};
    }
    return product / std::sqrt(squares.x * squares.y);
}

TEST(Correlation, IsThePlainNccOfEachShiftsOwnOverlap) {
    std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
    const auto any_box = [&] {
        const auto up_to = [&](Index most) { return std::uniform_int_distribution<Index>{0, most}(random); };
        return Box{0, 0, 8 + up_to(30), 8 + up_to(30)}.moved(up_to(20) - 20, up_to(20) - 20);
    };
    constexpr Index least_pixels = 12;
    std::size_t compared = 0;
    for (int round = 0; round < 30; ++round) {
        const Patch first = noise(any_box(), random);
        const Patch second = noise(any_box(), random);
        const Patch map = correlate(first, second, any_box(), least_pixels);
        for (Index i = 0; i < map.box.area(); ++i) {
            const Index x = map.box.left + i % map.box.columns();
            const Index y = map.box.top + i / map.box.columns();
            if ((first.box & second.box.moved(x, y)).area() < least_pixels) {
                ASSERT_TRUE(std::isnan(*map.at(x, y)));
                continue;
            }
            ASSERT_NEAR(*map.at(x, y), plain_ncc(first, second, x, y), 1e-3);
            ASSERT_NEAR(sum_overlap(first, second, x, y, first.box).ncc(), plain_ncc(first, second, x, y),
                        1e-4);
            ++compared;
        }
    }
    EXPECT_GT(compared, 3000U);
}

Seam seam(std::size_t first, std::size_t second, Vector shift, double score = 1) {
    return {first, second, {Match::Verdict::sure, shift, score}};
}

TEST(Placement, SharesALoopsErrorOrLeavesItToTheWeakestPair) {
    const std::vector<Vector> nominal{{0, 0}, {100, 0}, {0, 100}, {100, 100}};
    std::vector seams{seam(0, 1, {100, 0}), seam(0, 2, {0, 100}), seam(1, 3, {0, 100}), seam(2, 3, {101, 0})};
    EXPECT_NEAR(place(nominal, seams, Solver::least_squares).positions[3].x, 100.5, 1e-9);

    seams[0].match.score = 0.5;
    const Placement tree = place(nominal, seams, Solver::spanning_tree);
    EXPECT_NEAR(tree.positions[1].x, 101, 1e-9);
    EXPECT_NEAR(tree.seams[0].residual_px, 1, 1e-9);
}

TEST(Placement, RejectsAConfidentMatchThatItsNeighboursContradict) {
    std::vector<Vector> nominal(25);
    for (std::size_t i = 0; i < nominal.size(); ++i) {
        nominal[i] = Vector{static_cast<double>(i % 5), std::floor(static_cast<double>(i) / 5)} * 90;
    }
    const LinearMap turned{{1, 0.02}, {-0.02, 1}};
    std::vector<Seam> seams;
    for (const auto& [first, second] : overlapping_pairs(nominal, {0, 0, 100, 100})) {
        seams.push_back(seam(first, second, turned(nominal[second] - nominal[first])));
    }
    ASSERT_EQ(seams.size(), 40U);
    seams[20].match.shift.x += 12;
    seams[20].match.compelling = true;

    const Placement placement = place(nominal, seams, Solver::least_squares);
    EXPECT_EQ(std::ranges::count_if(placement.seams, &Seam::kept), 39);
    EXPECT_NEAR(placement.seams[20].residual_px, 12, 0.01);
    EXPECT_LT((placement.positions[24] - turned(nominal[24])).length(), 0.01);
}

TEST(NamePattern, ReadsEachProgramsSpelling) {
    const auto number_in = [](std::string_view pattern, std::string_view name, NamePattern::Field field) {
        return NamePattern{pattern}.match(name).value_or(NamePattern::Fields{}).numbers.at(field);
    };
    EXPECT_EQ(number_in("img_{pppp}.tif", "img_0012.tif", NamePattern::number), 12U);
    EXPECT_EQ(number_in("img_{series:3}.tif", "img_1234.tif", NamePattern::number), 1234U);
    EXPECT_EQ(number_in("{rrr}{ccc}.tif", "002013.tif", NamePattern::column), 13U);
    EXPECT_EQ(NamePattern{"t{ii}_{channel}.tif"}.name_of({{7}, "GFP"}), "t07_GFP.tif");
    EXPECT_FALSE(NamePattern{"t{ii}.tif"}.match("t07.tif.bak"));
    EXPECT_THROW(NamePattern{"t{well}.tif"}, InputError);
    EXPECT_THROW(NamePattern{"t{i}{x}.tif"}, InputError);
}

}  // namespace
}  // namespace fccd::mosaic
