#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "processing/core/settings.h"
#include "processing/xpcs/events.h"

namespace fccd::xpcs {

/// A value with its standard error. NaN where there is none.
struct Estimate {
    double value = not_a_number;
    double error = not_a_number;
};

/// g2 = baseline + contrast [f exp(-(τ/time)^stretch) + (1 - f) exp(-(τ/time2)^stretch2)]²
struct CurveFit {
    enum Term : std::uint8_t { baseline, contrast, time, stretch, time2, stretch2, fraction, terms };
    static constexpr std::array<std::string_view, terms> term_names{
        "baseline", "contrast", "time", "stretch", "time2", "stretch2", "fraction"};
    enum class Status : std::uint8_t {
        ok,
        /// The data do not show the decay: it is too fast, too slow or too faint. The times are NaN.
        unresolved,
        failed,
        no_data,
    };
    static constexpr std::array<std::string_view, 4> status_names{"ok", "unresolved", "failed", "no data"};

    Status status = Status::no_data;
    /// Times are in seconds, and `time` is the shorter of two. Terms that the model lacks are NaN.
    std::array<Estimate, terms> values{};
    double reduced_chi_square = not_a_number;
    /// The fitted g2 at each delay, or NaN.
    std::vector<double> curve{};

    [[nodiscard]] std::string_view status_name() const {
        return status_names.at(static_cast<std::size_t>(status));
    }
    /// One over `time`.
    [[nodiscard]] Estimate rate() const;
};

struct FitModel {
    enum class Kind : std::uint8_t { single, stretched, twofold };
    struct Limits {
        double low;
        double high;
    };

    Kind kind = Kind::single;
    /// Equal limits fix a term.
    std::array<std::optional<Limits>, CurveFit::terms> limits{};

    /// Throws InputError for limits that cannot be read.
    [[nodiscard]] static FitModel from(const Settings& settings);
};

/// Weighted least squares. Points that are NaN, or whose error is next to nothing, are passed over.
[[nodiscard]] CurveFit fit_curve(const FitModel& model, std::span<const double> delays_s,
                                 std::span<const double> g2, std::span<const double> errors);

/// How the rate depends on q, over the bins whose decay is resolved.
struct Dispersion {
    /// D of rate = D q², in Å²/s.
    Estimate diffusion{};
    /// n of time = a qⁿ, which is -2 for diffusion.
    Estimate exponent{};
    /// a, in seconds for q in 1/Å.
    Estimate prefactor{};

    [[nodiscard]] std::string_view status_name() const {
        return std::isnan(diffusion.value) ? "unresolved" : "ok";
    }
};

[[nodiscard]] Dispersion fit_dispersion(std::span<const double> q_squared, std::span<const CurveFit> fits);

}  // namespace fccd::xpcs
