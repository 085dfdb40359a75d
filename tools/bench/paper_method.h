#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "processing/fastccd/dark.h"

namespace fccd {

/// The baseline: the reduction of Madden et al., written plainly. It scatters the words through a map,
/// and then walks the image against the threshold.
class PaperMethod {
public:
    PaperMethod(const Dark& dark, double sigma);

    /// Returns the number of pixels kept.
    std::size_t reduce(const std::uint16_t* words);

private:
    std::vector<std::uint32_t> map_;
    std::vector<std::uint16_t> dark_;
    std::vector<std::uint16_t> threshold_;
    std::vector<std::uint16_t> image_;
    std::vector<std::uint32_t> index_;
    std::vector<std::uint16_t> value_;
};

}  // namespace fccd
