#pragma once

#include "processing/volume/filter.h"

// The filters that come with fccd. Sizes are in the voxels that are filtered, along z, y and x.

namespace fccd::volume {

using Sigmas = std::array<double, 3>;

// Exact, and in the input's type.
[[nodiscard]] Chain median(const Index3& radius);
[[nodiscard]] Chain minimum(const Index3& radius);
[[nodiscard]] Chain maximum(const Index3& radius);
inline constexpr std::size_t most_median_voxels = 65535;

// These give floats.
[[nodiscard]] Chain mean(const Index3& radius);
[[nodiscard]] Chain gaussian(const Sigmas& sigma);
/// I + amount * (I - gaussian(I)).
[[nodiscard]] Chain sharpen(const Sigmas& sigma, double amount);
/// The length of the Sobel gradient, unscaled.
[[nodiscard]] Chain edge();

/// Richardson-Lucy. The PSF is floats that sum to 1, in a box whose centre is 0.
[[nodiscard]] Chain deconvolve(const Voxels& psf, std::size_t iterations);
/// The same for a Gaussian PSF that is cut off at `radius`.
[[nodiscard]] Chain deconvolve(const Sigmas& sigma, const Index3& radius, std::size_t iterations);

/// Where a Gaussian is cut off, unless a radius is given.
[[nodiscard]] Index3 gaussian_radius(const Sigmas& sigma);

}  // namespace fccd::volume
