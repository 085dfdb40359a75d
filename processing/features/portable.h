#pragma once

#include <cstddef>
#include <cstdint>

// What includes this file is compiled for the CPU, and by nvcc for the GPU. It may use C++20 and the
// standard library, and nothing else.
#ifdef __CUDACC__
#define FCCD_PORTABLE __host__ __device__ __forceinline__
#else
#define FCCD_PORTABLE [[gnu::always_inline]] inline
#endif

namespace fccd::features {

template <typename Pixel>
struct Grey {
    const Pixel* pixels = nullptr;
    int columns = 0;
    int rows = 0;

    [[nodiscard]] FCCD_PORTABLE const Pixel* row(int y) const {
        return pixels + static_cast<std::ptrdiff_t>(y) * columns;
    }
    [[nodiscard]] FCCD_PORTABLE std::size_t size() const { return static_cast<std::size_t>(columns) * rows; }
};

/// One CPU thread that plays a block of GPU threads.
struct SerialBlock {
    std::size_t index = 0;

    /// On a GPU the steps run in any order, and all have ended when this returns.
    template <typename Step>
    FCCD_PORTABLE static void each(int count, const Step& step) {
        for (int i = 0; i < count; ++i) {
            step(i);
        }
    }

    /// Atomic on a GPU. Returns the value from before.
    FCCD_PORTABLE static std::uint32_t add(std::uint32_t& counter, std::uint32_t amount) {
        return (counter += amount) - amount;
    }
};

}  // namespace fccd::features
