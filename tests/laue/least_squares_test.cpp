#include "processing/core/least_squares.h"

#include <gtest/gtest.h>

#include <array>

namespace fccd {
namespace {

// Five points whose least-squares line is y = 1.4 + 0.8 x, with a sum of squares of 3.6.
constexpr std::array<double, 5> heights{1, 3, 2, 5, 4};

void line(std::span<const double> values, std::span<double> residuals, std::span<double> jacobian) {
    for (std::size_t i = 0; i < residuals.size(); ++i) {
        const auto x = static_cast<double>(i);
        residuals[i] = values[0] + values[1] * x - heights.at(i);
        if (!jacobian.empty()) {
            jacobian[i] = 1;
            jacobian[residuals.size() + i] = x;
        }
    }
}

TEST(LeastSquares, GivesTheTextbookLineAndItsErrors) {
    for (const bool numeric : {false, true}) {
        const Fit fit = least_squares(std::array<Unknown, 2>{}, 5, line, {.numeric_derivatives = numeric});

        ASSERT_TRUE(fit.converged());
        EXPECT_NEAR(fit.values[0], 1.4, 1e-6);
        EXPECT_NEAR(fit.values[1], 0.8, 1e-6);
        EXPECT_NEAR(fit.error(0), std::sqrt(1.2 * 0.6), 1e-6);
        EXPECT_NEAR(fit.error(1), std::sqrt(1.2 * 0.1), 1e-6);
    }
}

TEST(LeastSquares, KeepsToBoundsAndFixedValues) {
    for (const Unknown slope : {Unknown{.high = 0.5}, Unknown{.start = 0.5, .fixed = true}}) {
        const Fit fit = least_squares(std::array{Unknown{}, slope}, 5, line);

        ASSERT_TRUE(fit.converged());
        EXPECT_NEAR(fit.values[0], 2, 1e-6);
        EXPECT_EQ(fit.values[1], 0.5);
    }
}

TEST(LeastSquares, FollowsRosenbrocksValley) {
    const auto valley = [](auto values, auto residuals, auto /*jacobian*/) {
        residuals[0] = 10 * (values[1] - values[0] * values[0]);
        residuals[1] = 1 - values[0];
    };
    const Fit fit =
        least_squares(std::array{Unknown{-1.2}, Unknown{1}}, 2, valley, {.numeric_derivatives = true});

    EXPECT_TRUE(fit.converged());
    EXPECT_NEAR(fit.values[0], 1, 1e-8);
    EXPECT_NEAR(fit.values[1], 1, 1e-8);
}

TEST(LeastSquares, SaysWhenTheDataCannotDecide) {
    const auto sum = [](auto values, auto residuals, auto jacobian) {
        std::ranges::fill(residuals, values[0] + values[1] - 1);
        std::ranges::fill(jacobian, 1);
    };
    EXPECT_EQ(least_squares(std::array<Unknown, 2>{}, 3, sum).status, Fit::Status::singular);
    EXPECT_EQ(least_squares(std::array<Unknown, 2>{}, 1, sum).status, Fit::Status::impossible);
}

}  // namespace
}  // namespace fccd
