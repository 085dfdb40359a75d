#include "processing/xpcs/fits.h"

#include <gtest/gtest.h>

#include <random>

#include "processing/core/error.h"

namespace fccd::xpcs {
namespace {

constexpr double noise = 3e-4;

FitModel model_of(std::string_view kind, std::string_view limits = "") {
    Settings settings{"xpcs"};
    settings.set("fit", kind);
    settings.set("fit_limits", limits);
    return FitModel::from(settings);
}

/// Fits g2 = 1.002 + 0.2 field², with noise, at delays from 1 ms to 60 s.
CurveFit fit_to(const FitModel& model, const std::function<double(double)>& field, unsigned seed = 1) {
    std::mt19937 random{seed};
    std::normal_distribution<double> scatter{0, noise};
    std::vector<double> delays;
    std::vector<double> g2;
    for (int i = 0; i < 60; ++i) {
        delays.push_back(1e-3 * std::pow(1.205, i));
        g2.push_back(1.002 + 0.2 * std::pow(field(delays.back()), 2) + scatter(random));
    }
    g2[7] = NAN;
    return fit_curve(model, delays, g2, std::vector(g2.size(), noise));
}

auto decay(double time, double stretch = 1) {
    return [=](double delay) { return std::exp(-std::pow(delay / time, stretch)); };
}

void expect_near(const Estimate& estimate, double truth) {
    EXPECT_NEAR(estimate.value, truth, 4 * estimate.error);
    EXPECT_LT(estimate.error, 0.03 * std::abs(truth));
}

TEST(XpcsFits, ErrorsMatchTheScatterOfRepeats) {
    double squares = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        const Estimate rate = fit_to(model_of("single"), decay(0.25), seed).rate();
        squares += std::pow((rate.value - 4) / rate.error, 2);
    }
    EXPECT_NEAR(std::sqrt(squares / 100), 1, 0.2);
}

TEST(XpcsFits, FindsStretchedAndCompressedDecays) {
    for (const double stretch : {0.5, 1.6}) {
        const CurveFit fit = fit_to(model_of("stretched"), decay(0.25, stretch));
        EXPECT_EQ(fit.status_name(), "ok");
        expect_near(fit.values[CurveFit::time], 0.25);
        expect_near(fit.values[CurveFit::stretch], stretch);
        expect_near(fit.values[CurveFit::contrast], 0.2);
        EXPECT_NEAR(fit.reduced_chi_square, 1, 0.6);
    }
}

TEST(XpcsFits, SeparatesTwoDecaysButInventsNone) {
    const CurveFit fit = fit_to(
        model_of("double"), [](double delay) { return 0.3 * decay(0.02)(delay) + 0.7 * decay(3)(delay); });
    EXPECT_EQ(fit.status_name(), "ok");
    expect_near(fit.values[CurveFit::time], 0.02);
    expect_near(fit.values[CurveFit::time2], 3);
    expect_near(fit.values[CurveFit::fraction], 0.3);
    for (unsigned seed = 0; seed < 20; ++seed) {
        EXPECT_NE(fit_to(model_of("double"), decay(0.25), seed).status_name(), "ok") << seed;
    }
}

TEST(XpcsFits, CallsADecayOutsideTheDelaysUnresolved) {
    for (const char* kind : {"single", "stretched"}) {
        for (unsigned seed = 0; seed < 50; ++seed) {
            for (const double time : {1e-9, 5e-4, 300.0, 1e9}) {
                const CurveFit fit = fit_to(model_of(kind), decay(time), seed);
                EXPECT_EQ(fit.status_name(), "unresolved") << kind << " " << time << " " << seed;
                EXPECT_TRUE(std::isnan(fit.rate().value));
            }
        }
    }
}

TEST(XpcsFits, KeepsToItsLimits) {
    const CurveFit fit = fit_to(model_of("stretched", " Baseline = 1; stretch=1.2..2"), decay(0.25));
    EXPECT_EQ(fit.values[CurveFit::baseline].value, 1);
    EXPECT_EQ(fit.values[CurveFit::stretch].value, 1.2);
    for (const char* limits :
         {"base=1", "baseline", "time=0", "stretch=2..1", "baseline=1,5", "fraction=0.5"}) {
        EXPECT_THROW(model_of("single", limits), InputError) << limits;
    }
}

TEST(XpcsFits, FindsTheDiffusionCoefficientFromTheResolvedBins) {
    std::vector<double> q_squared;
    std::vector<CurveFit> fits;
    for (const double q : {1e-5, 1e-3, 2e-3, 4e-3, 8e-3}) {
        q_squared.push_back(q * q);
        fits.push_back(fit_to(model_of("single"), decay(1 / (1e6 * q * q)), fits.size()));
    }
    const Dispersion dispersion = fit_dispersion(q_squared, fits);
    expect_near(dispersion.diffusion, 1e6);
    expect_near(dispersion.exponent, -2);
    expect_near(dispersion.prefactor, 1e-6);
    EXPECT_EQ(fit_dispersion(q_squared, std::span{fits}.first(1)).status_name(), "unresolved");
}

}  // namespace
}  // namespace fccd::xpcs
