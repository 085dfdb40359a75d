#pragma once

#include <memory>

#include "processing/xpcs/fits.h"
#include "processing/xpcs/multi_tau.h"
#include "processing/xpcs/statics.h"
#include "processing/xpcs/two_time.h"

namespace fccd::xpcs {

/// What became of the frames. All but the correlated ones count as absent, and keep their place in time.
struct Books {
    /// Frame numbers from the first to the last, arrived or not.
    std::uint64_t frames = 0;
    std::uint64_t correlated = 0;
    /// Missing, partial, or with a valid pixel that is unknown.
    std::uint64_t lost = 0;
    std::uint64_t vetoed = 0;
    /// Passed over by a live correlator that had fallen behind.
    std::uint64_t skipped = 0;
    /// Pixels that are not zero in the correlated and the vetoed frames, masked ones included.
    std::uint64_t events = 0;
    /// Where a frame came far later than its number says.
    std::uint64_t pauses = 0;

    struct Entry {
        std::string_view name;
        std::uint64_t Books::* member;
    };
    [[nodiscard]] static constexpr std::array<Entry, 7> entries() {
        return {{{"frames", &Books::frames},
                 {"frames_correlated", &Books::correlated},
                 {"frames_lost", &Books::lost},
                 {"frames_vetoed", &Books::vetoed},
                 {"frames_skipped", &Books::skipped},
                 {"events", &Books::events},
                 {"pauses", &Books::pauses}}};
    }
};

/// All that is known of a run, or of its frames so far. A *step* of time is `average` times `stride` frames.
struct Result {
    std::shared_ptr<const Qmap> qmap;
    Books books{};
    /// Seconds since 1970.
    double start_time = 0;
    /// NaN if it is not known.
    double frame_time_s = not_a_number;
    double exposure_s = 0;
    std::uint64_t average = 1;
    std::uint64_t stride = 1;

    /// In steps.
    std::vector<double> delays{};
    /// The pairs of frames behind each delay.
    std::vector<double> pairs{};
    Correlation correlation{};
    StaticResults statics{};
    bool drift_alarm = false;
    std::vector<TwoTimeMap> two_time{};
    std::uint64_t steps_per_two_time_row = 1;
    /// As PhotonHistogram has it. Empty unless photons were counted.
    std::vector<double> photon_histogram{};

    /// One for each dynamic bin, made by `fit`.
    std::vector<CurveFit> fits{};
    Dispersion dispersion{};
    NamedValues parameters{};

    [[nodiscard]] double step_s() const { return frame_time_s * static_cast<double>(average * stride); }
    [[nodiscard]] std::vector<double> delays_s() const;
    /// One dynamic bin's part of `correlation.g2` or `correlation.error`.
    [[nodiscard]] std::vector<double> curve_of(std::span<const double> table, std::size_t bin) const;
    /// What the user should know before trusting it, the gravest first.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// Throws InputError, naming the input, if its frames were too few or had no times.
    void require_answer(std::string_view input) const;
    void fit(const FitModel& model);
};

}  // namespace fccd::xpcs
