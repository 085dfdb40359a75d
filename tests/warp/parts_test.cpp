#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "processing/warp/kernels.h"
#include "processing/warp/landmarks.h"
#include "processing/warp/mesh.h"
#include "processing/warp/route.h"

namespace fccd::warp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<ControlPoint> scattered(std::size_t count, double side, unsigned seed, auto mapping) {
    std::mt19937 random{seed};
    std::uniform_real_distribution<double> along{0, side};
    std::vector<ControlPoint> points(count);
    for (ControlPoint& point : points) {
        point.output = {along(random), along(random)};
        point.input = mapping(point.output);
    }
    return points;
}

double distance(Position a, Position b) {
    return std::hypot(a.x - b.x, a.y - b.y);
}

TEST(Polynomials, ReproduceOneOfTheirDegreeOrLess) {
    constexpr double side = 100000;
    for (int degree = 1; degree <= 4; ++degree) {
        for (int power = 1; power <= degree; ++power) {
            const auto truth = [power](Position q) {
                return Position{q.x + 900 * std::pow((q.x - 2 * q.y) / side, power),
                                q.y - 31 + 500 * std::pow((q.x + q.y) / side, power)};
            };
            const auto mapping = fit_polynomials(scattered(40, side, 1, truth), degree, 1);
            for (const auto& [input, output] : scattered(200, side, 1, truth)) {
                EXPECT_LT(distance(mapping->at(output), input), 1e-6);
            }
        }
    }
}

TEST(Polynomials, FollowOneMovedPointOfAGrid) {
    std::vector<ControlPoint> points;
    for (const double y : {0, 100, 200}) {
        for (const double x : {0, 150, 300}) {
            points.push_back({{x, y}, {x, y}});
        }
    }
    points[4].input = {162, 92};
    const auto mapping = fit_polynomials(points, 2, 1);
    EXPECT_LT(distance(mapping->at({150, 100}), {161.930, 92.047}), 0.001);
    EXPECT_LT(distance(mapping->at({100, 60}), {107.063, 55.291}), 0.001);
}

TEST(Polynomials, RefusePointsOnACircleButNotOnALongStrip) {
    const auto same = [](Position q) { return q; };
    std::vector<ControlPoint> circle = scattered(12, 7, 2, same);
    std::vector<ControlPoint> strip = scattered(12, 50000, 2, same);
    for (std::size_t i = 0; i < circle.size(); ++i) {
        const double angle = circle[i].output.x;
        circle[i].output = {std::round(3000 * std::cos(angle)) / 10, std::round(3000 * std::sin(angle)) / 10};
        strip[i].output.y /= 200;
    }
    EXPECT_THAT([&] { std::ignore = fit_polynomials(circle, 2, 1); },
                ThrowsMessage<InputError>(HasSubstr("curve")));
    EXPECT_NO_THROW(std::ignore = fit_polynomials(strip, 2, 1));
}

TEST(Spline, TakesARepeatedPointButNotAContradictedOne) {
    std::vector<ControlPoint> points{{{1, 2}, {0, 0}}, {{9, 0}, {9, 0}}, {{0, 9}, {0, 9}}, {{1, 2}, {0, 0}}};
    EXPECT_LT(distance(fit_thin_plate_spline(points)->at({0, 0}), {1, 2}), 1e-9);
    points.back().input.x = 3;
    EXPECT_THROW(std::ignore = fit_thin_plate_spline(points), InputError);
}

Position evaluate(const Patch& patch, int x, int y) {
    const auto value = [&](const Biquadratic& axis) {
        double sum = axis.base;
        for (int j = 0; j < 3; ++j) {
            for (int i = 0; i < 3; ++i) {
                sum += axis.factors.at(3 * j + i) * std::pow(x - patch.square.left, i) *
                       std::pow(y - patch.square.top, j);
            }
        }
        return sum;
    };
    return {value(patch.x), value(patch.y)};
}

TEST(Mesh, StaysWithinATenthOfAPixel) {
    for (unsigned seed = 0; seed < 12; ++seed) {
        std::mt19937 random{seed};
        const int side = 300 << (seed % 3 * 2);
        std::normal_distribution<double> error{0, seed % 4 < 2 ? 0.3 : 40};
        const auto points = scattered(30, side, seed, [&](Position q) {
            return Position{q.x + 0.2 * q.y + 9e6 + error(random), q.y + error(random)};
        });
        const auto fit = [&] {
            return seed < 8 ? fit_polynomials(points, 2, seed % 2 == 0 ? 1 : 1e-4)
                            : fit_thin_plate_spline(points);
        };
        const auto exact = fit();
        Mesh mesh{fit(), points};
        double worst = 0;
        int area = 0;
        for (const Patch& patch : mesh.patches_over({0, 0, side, side})) {
            const Box part = patch.square.within({0, 0, side, side});
            area += part.columns() * part.rows();
            const auto check = [&](int x, int y) {
                x = std::clamp(x, part.left, part.right - 1);
                y = std::clamp(y, part.top, part.bottom - 1);
                worst = std::max(worst, distance(evaluate(patch, x, y), exact->at({1.0 * x, 1.0 * y})));
            };
            const auto within = [&](int size) { return std::uniform_int_distribution{0, size - 1}(random); };
            for (int i = 0; i < 6; ++i) {
                check(part.left + within(part.columns()), part.top + within(part.rows()));
            }
            const Position nearest = std::ranges::min(points, {}, [&](const ControlPoint& point) {
                                         return distance(point.output, {1.0 * part.left, 1.0 * part.top});
                                     }).output;
            check(static_cast<int>(nearest.x), static_cast<int>(nearest.y));
        }
        EXPECT_EQ(area, side * side);
        EXPECT_LT(worst, 0.1) << "seed " << seed;
    }
}

TEST(Kernels, GiveTheSamePixelsOnEveryInstructionSet) {
    const Patch patch{
        {0, 0, 32, 32}, {-3, {0.3F, 1.1F, 3e-3F, 0.27F, 1e-3F}}, {5, {0.1F, -0.31F, 0, 0.9F, 0, 1e-4F}}};
    std::vector<std::uint16_t> input(32 * 32 + 32);
    std::ranges::generate(input, [n = 1U] mutable { return (n = n * 1664525 + 1013904223) >> 16U; });
    for (const SampleType type : {SampleType::u8, SampleType::i16, SampleType::u16}) {
        std::set<std::vector<std::byte>> results;
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            hwy::SetSupportedTargetsForTest(target);
            std::vector<std::byte> output(std::size_t{2} * 29 * 31 + Canvas<std::byte>::slack_bytes);
            const Box pixels{3, 1, 32, 32};
            sample({patch, pixels, {}}, {{0, 0, 30, 30}, type},
                   {{-1, -1, 31, 31}, std::as_bytes(std::span{input}).data()}, {pixels, output.data()});
            EXPECT_NE(output, std::vector<std::byte>(output.size()));
            results.insert(output);
        }
        hwy::SetSupportedTargetsForTest(0);
        EXPECT_EQ(results.size(), 1U);
    }
}

TEST(Route, VisitsEachStopAndNeverCostsMoreThanTheirOwnOrder) {
    for (unsigned stops = 0; stops < 40; ++stops) {
        std::vector<std::size_t> costs(std::size_t{stops + 1} * stops);
        std::ranges::generate(costs, [random = std::mt19937{stops}] mutable { return random() % 9; });
        const StepCost cost = [&](std::size_t from, std::size_t to) { return costs.at(from * stops + to); };
        const auto total = [&](const std::vector<std::size_t>& route) {
            std::size_t sum = 0;
            for (std::size_t at = stops; const std::size_t next : route) {
                sum += cost(std::exchange(at, next), next);
            }
            return sum;
        };
        std::vector<std::size_t> in_order(stops);
        std::ranges::iota(in_order, 0);
        const std::vector<std::size_t> route = cheap_route(stops, cost);
        EXPECT_TRUE(std::ranges::is_permutation(route, in_order));
        EXPECT_LE(total(route), stops < 20 ? total(in_order) : total(in_order) / 2);
    }
}

TEST(Landmarks, AreReadAsBigWarpAndSpreadsheetsSaveThem) {
    for (const char* text : {
             R"("Pt-0","true","47.5","1.04E2","-51.25","195.0")",
             "My points\r\nname,active,mx,my,fx,fy\r\n,,,,,\r\n\"a, b\",TRUE,47.5,104,-51.25,195,,\r\n",
             "Pt-0;True;47,5;104;-51,25;195",
             R"(Pt-0,true,"47,5",104,"-51,25",195)",
             "# a note\nleft eye\ttrue\t47.5\t104\t-51.25\t195",
             "Pt-0,true,47.5,104,3,-51.25,195,3",
             "a,false,1,2,3,4\nb,true,47.5,104,-51.25,195\nc,true,1,2,Infinity,Infinity",
         }) {
        const Landmarks landmarks = parse_landmarks({"points.csv", text});
        ASSERT_EQ(landmarks.points.size(), 1U) << text;
        EXPECT_EQ(landmarks.points[0].input, (Position{47.5, 104})) << text;
        EXPECT_EQ(landmarks.points[0].output, (Position{-51.25, 195})) << text;
        EXPECT_FALSE(landmarks.moves_in_z);
    }
}

TEST(Landmarks, ThatCannotBeTrustedAreRefusedByLine) {
    for (const std::string row : {"b,true,1,2,3", "b,true,1,,3,4", "b,true,1,2,3,NaN", "b,maybe,1,2,3,4",
                                  "b,true,1,5,2,3,5,4", "b;true;1,234;2;3;4", "1,2,3,4"}) {
        EXPECT_THAT(([&] { std::ignore = parse_landmarks({"points.csv", "a,true,1.5,2,3,4\n" + row}); }),
                    ThrowsMessage<InputError>(HasSubstr("points.csv, line 2")))
            << row;
    }
}

}  // namespace
}  // namespace fccd::warp
