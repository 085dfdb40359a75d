#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "daemon/station/board.h"
#include "processing/fastccd/geometry.h"
#include "processing/fastccd/reduced_frame.h"

namespace fccd {

/// The sum of a run's frames, as View1:Sum shows it. Not thread-safe.
template <typename T>
struct RunningSum {
    std::vector<T> values{};
    std::size_t columns = 0;
    /// Missing ones do not count.
    std::uint64_t frames = 0;

    /// Adds the frame's kept pixels, or the `image` of a frame that is not sparse.
    void add(const ReducedFrame& frame, const Geometry& geometry, std::span<const float> image = {}) {
        values.resize(geometry.pixels());
        columns = geometry.columns();
        if (frame.status == FrameStatus::missing) {
            return;
        }
        ++frames;
        for (std::size_t i = 0; i < frame.index.size(); ++i) {
            values[frame.index[i]] += frame.intensity[i];
        }
        for (std::size_t pixel = 0; pixel < image.size(); ++pixel) {
            values[pixel] += std::isnan(image[pixel]) ? 0 : static_cast<T>(image[pixel]);
        }
    }

    template <typename Narrower>
    void add(const RunningSum<Narrower>& part) {
        values.resize(part.values.size());
        columns = part.columns;
        frames += part.frames;
        std::ranges::transform(values, part.values, values.begin(), std::plus{});
    }

    /// Keeps the memory.
    void clear() {
        if (std::exchange(frames, 0) > 0) {
            std::ranges::fill(values, 0);
        }
    }

    void show(Board& board) const {
        board.set_count("View1:SumFrames_RBV", frames);
        board.set_array("View1:Sum",
                        values.empty()
                            ? Image{}
                            : Image{columns, values.size() / columns, {values.begin(), values.end()}});
    }
};

}  // namespace fccd
