#pragma once

#include <cstddef>
#include <vector>

namespace fccd {

/// Values row by row, NaN where one is unknown. A curve is an image of one row.
struct Image {
    std::size_t columns = 0;
    std::size_t rows = 0;
    std::vector<float> values{};

    [[nodiscard]] float at(std::size_t column, std::size_t row) const {
        return values[row * columns + column];
    }
};

}  // namespace fccd
