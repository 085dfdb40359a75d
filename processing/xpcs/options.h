#pragma once

#include <memory>
#include <optional>

#include "processing/xpcs/fits.h"
#include "processing/xpcs/multi_tau.h"
#include "processing/xpcs/photons.h"
#include "processing/xpcs/two_time.h"

namespace fccd::xpcs {

/// The qmap that the settings name or describe, for images of `shape`. The settings' mask is left out of it,
/// and so is each pixel that is not 0 in `bad_pixels`, which may be empty. `labels`, if given, are the bins.
/// Throws InputError.
[[nodiscard]] Qmap qmap_from(const Settings& settings, Shape shape, std::span<const std::uint32_t> bad_pixels,
                             std::span<const std::uint16_t> labels = {});

/// How a run is analysed.
struct Options {
    std::shared_ptr<const Qmap> qmap;
    /// A factor for each pixel, or empty.
    std::vector<float> flat{};
    /// Its `frames_per_step` is how many frames are averaged.
    MultiTau::Options multi_tau{};
    TwoTime::Options two_time{};
    std::size_t stride = 1;
    bool normalise_flux = false;
    /// Limits on a frame's mean. 0 means none.
    double veto_below = 0;
    double veto_above = 0;
    double drift_limit = 0.05;
    std::optional<PhotonOptions> photons{};
    FitModel fit{};
    /// 0 takes it from the timestamps.
    double frame_time_s = 0;
    double exposure_s = 0;
    /// For the record.
    NamedValues parameters{};

    /// From the settings of `fccd xpcs` or `fccd serve`. Throws InputError.
    [[nodiscard]] static Options from(const Settings& settings, Shape shape,
                                      std::span<const std::uint32_t> bad_pixels, Share share = {},
                                      std::span<const std::uint16_t> labels = {});
};

}  // namespace fccd::xpcs
