#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace fccd::xpcs {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The pixels of a frame that are not zero.
struct Events {
    std::vector<std::uint32_t> index;
    std::vector<float> value;

    [[nodiscard]] std::size_t size() const { return index.size(); }
    void resize(std::size_t count) {
        index.resize(count);
        value.resize(count);
    }
    void assign(std::span<const std::uint32_t> pixels, std::span<const std::uint16_t> counts) {
        index.assign(pixels.begin(), pixels.end());
        value.assign(counts.begin(), counts.end());
    }
    /// Passes over what is NaN.
    void assign(std::span<const float> image) {
        resize(image.size());
        std::size_t count = 0;
        for (std::size_t pixel = 0; pixel < image.size(); ++pixel) {
            index[count] = static_cast<std::uint32_t>(pixel);
            value[count] = image[pixel];
            count += std::abs(image[pixel]) > 0 ? 1 : 0;
        }
        resize(count);
    }
    void add_to(std::span<float> image) const {
        for (std::size_t i = 0; i < size(); ++i) {
            image[index[i]] += value[i];
        }
    }
};

/// One of the parts into which the pixels are split, so that each rank can take one.
struct Share {
    std::size_t part = 0;
    std::size_t parts = 1;
};

}  // namespace fccd::xpcs
