#include "tools/bench/paper_method.h"

#include <bit>

#include "processing/fastccd/calibration.h"

namespace fccd {

PaperMethod::PaperMethod(const Dark& dark, double sigma)
    : map_(dark.geometry.pixels()), image_(map_.size()), index_(map_.size()), value_(map_.size()) {
    for (std::size_t word = 0; word < map_.size(); ++word) {
        map_[word] = static_cast<std::uint32_t>(dark.geometry.pixel_of_word(word));
    }
    const Calibration calibration{dark, sigma, {1, 4, 8}};
    dark_.assign(calibration.level().begin(), calibration.level().end());
    threshold_.assign(calibration.threshold().begin(), calibration.threshold().end());
}

std::size_t PaperMethod::reduce(const std::uint16_t* words) {
    const std::size_t pixels = map_.size();
    for (std::size_t word = 0; word < pixels; ++word) {
        image_[map_[word]] = std::byteswap(words[word]) & pixel_word::adc_mask;
    }
    std::size_t kept = 0;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
        if (image_[pixel] >= threshold_[pixel]) {
            index_[kept] = static_cast<std::uint32_t>(pixel);
            value_[kept] = static_cast<std::uint16_t>(image_[pixel] - dark_[pixel]);
            ++kept;
        }
    }
    return kept;
}

}  // namespace fccd
