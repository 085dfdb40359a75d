#pragma once

#include "processing/features/gpu/device.h"

/// Each kernel is called once for each of its `blocks()`, with that block's shared memory.
namespace fccd::features::gpu {

inline constexpr int threads_per_block = 256;

/// Images of one size, one after another in the device's memory.
struct Slice {
    Grey<std::uint8_t> first;
    std::size_t images;

    [[nodiscard]] FCCD_PORTABLE Grey<std::uint8_t> image(std::size_t i) const {
        return {first.pixels + i * first.size(), first.columns, first.rows};
    }
};

/// Cuts the steps of each image into runs, and gives each run a block.
struct Runs {
    std::size_t steps;
    std::size_t run;

    [[nodiscard]] FCCD_PORTABLE std::size_t per_image() const { return (steps + run - 1) / run; }
    [[nodiscard]] FCCD_PORTABLE std::size_t image_of(std::size_t block) const { return block / per_image(); }

    template <typename Block, typename Step>
    FCCD_PORTABLE void each(const Block& block, const Step& step) const {
        const std::size_t first = block.index % per_image() * run;
        block.each(static_cast<int>(std::min(run, steps - first)),
                   [&](int i) { step(static_cast<int>(first) + i); });
    }
};

struct NothingShared {};

struct CountCodes {
    static constexpr int most_shared_bins = 1024;
    using Shared = std::array<std::uint32_t, most_shared_bins>;

    lbp::Circle circle;
    Slice slice;
    std::uint32_t* counts;
    Runs runs{slice.first.size(), 8192};

    [[nodiscard]] std::size_t blocks() const { return slice.images * runs.per_image(); }

    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& shared) const {
        const Grey<std::uint8_t> image = slice.image(runs.image_of(block.index));
        std::uint32_t* const totals = counts + runs.image_of(block.index) * circle.bins();
        const int shared_bins = circle.bins() <= most_shared_bins ? circle.bins() : 0;
        block.each(shared_bins, [&](int bin) { shared[bin] = 0; });
        runs.each(block, [&](int i) {
            const std::uint32_t code =
                code_of(circle, pattern_at(circle, image, i % image.columns, i / image.columns));
            shared_bins > 0 ? block.add(shared[code], 1) : block.add(totals[code], 1);
        });
        block.each(shared_bins, [&](int bin) { block.add(totals[bin], shared[bin]); });
    }
};

/// What SURF keeps on the device for each image of a slice.
struct SurfMemory {
    Slice slice;
    std::uint32_t* integrals = nullptr;
    /// Of one octave.
    float* responses = nullptr;
    surf::Point* peaks = nullptr;
    std::uint32_t* peak_counts = nullptr;

    [[nodiscard]] FCCD_PORTABLE std::ptrdiff_t pitch() const { return slice.first.columns + 1; }
    [[nodiscard]] FCCD_PORTABLE std::size_t integral_size() const { return pitch() * (slice.first.rows + 1); }
    /// No two peaks touch, so an octave has one in four cells of two of its layers at most.
    [[nodiscard]] FCCD_PORTABLE std::size_t most_peaks() const { return slice.first.size() * 2 / 3 + 1; }
    [[nodiscard]] FCCD_PORTABLE std::uint32_t* integral(std::size_t image) const {
        return integrals + image * integral_size();
    }
};

struct SumColumns {
    using Shared = NothingShared;

    SurfMemory memory;
    Runs runs{static_cast<std::size_t>(memory.pitch()), threads_per_block};

    [[nodiscard]] std::size_t blocks() const { return memory.slice.images * runs.per_image(); }

    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& /*shared*/) const {
        const Grey<std::uint8_t> image = memory.slice.image(runs.image_of(block.index));
        std::uint32_t* const sums = memory.integral(runs.image_of(block.index));
        runs.each(block, [&](int x) {
            std::uint32_t sum = sums[x] = 0;
            for (int y = 0; y < image.rows; ++y) {
                sums[(y + 1) * memory.pitch() + x] = sum += x > 0 ? image.row(y)[x - 1] : 0;
            }
        });
    }
};

struct SumRows {
    using Shared = NothingShared;

    SurfMemory memory;
    Runs runs{static_cast<std::size_t>(memory.slice.first.rows), 64};

    [[nodiscard]] std::size_t blocks() const { return memory.slice.images * runs.per_image(); }

    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& /*shared*/) const {
        runs.each(block, [&](int y) {
            std::uint32_t* const sums =
                memory.integral(runs.image_of(block.index)) + (y + 1) * memory.pitch();
            std::uint32_t sum = 0;
            for (int x = 0; x < memory.pitch(); ++x) {
                sums[x] = sum += sums[x];
            }
        });
    }
};

/// What the two kernels of an octave know. Each step is one cell, in all layers.
struct OctaveKernel {
    using Shared = NothingShared;

    SurfMemory memory;
    surf::Filters filters;
    float threshold;
    int columns = memory.slice.first.columns >> filters[0].octave;
    int rows = memory.slice.first.rows >> filters[0].octave;
    Runs runs{static_cast<std::size_t>(columns) * rows, threads_per_block};

    [[nodiscard]] std::size_t blocks() const { return memory.slice.images * runs.per_image(); }
    [[nodiscard]] FCCD_PORTABLE float* responses(std::size_t image, int layer) const {
        return memory.responses + (image * surf::layers + layer) * runs.steps;
    }
    [[nodiscard]] FCCD_PORTABLE const std::uint32_t* corner(std::size_t image, const surf::Filter& filter,
                                                            int x, int y) const {
        return memory.integral(image) +
               (((y - filter.first_cell) * memory.pitch() + x - filter.first_cell) << filter.octave);
    }

    template <typename Block, typename Step>
    FCCD_PORTABLE void each_cell(const Block& block, const Step& step) const {
        runs.each(block,
                  [&](int cell) { step(runs.image_of(block.index), cell, cell % columns, cell / columns); });
    }
};

struct Respond : OctaveKernel {
    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& /*shared*/) const {
        each_cell(block, [&](std::size_t image, int cell, int x, int y) {
            for (int layer = 0; layer < surf::layers; ++layer) {
                const surf::Filter& filter = filters[layer];
                const bool fits =
                    filter.fits(y) && x >= filter.first_cell && x < filter.first_cell + filter.columns;
                responses(image, layer)[cell] = fits ? response_at(filter, corner(image, filter, x, y)) : 0;
            }
        });
    }
};

struct FindPeaks : OctaveKernel {
    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& /*shared*/) const {
        each_cell(block, [&](std::size_t image, int cell, int x, int y) {
            const int from_side = std::min(x, columns - 1 - x);
            const int from_end = std::min(y, rows - 1 - y);
            const int from_edge = std::min(from_side, from_end);
            for (int layer = 1; layer < surf::layers - 1 && from_edge >= filters[layer + 1].margin();
                 ++layer) {
                const auto at = [&](int dx, int dy, int up) {
                    return responses(image, layer + up)[cell + dy * columns + dx];
                };
                if (surf::Point point{};
                    at(0, 0, 0) > threshold && surf::is_peak(at) &&
                    locate(filters[layer], corner(image, filters[layer], x, y), x, y, at, point)) {
                    memory.peaks[image * memory.most_peaks() + block.add(memory.peak_counts[image], 1)] =
                        point;
                }
            }
        });
    }
};

/// Each peak counts those that beat it, which is its place. Most give up after a few.
struct RankPeaks {
    using Shared = NothingShared;

    SurfMemory memory;
    std::size_t wanted;
    surf::Feature* features;

    [[nodiscard]] std::size_t blocks() const { return memory.slice.images; }

    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& /*shared*/) const {
        const surf::Point* const peaks = memory.peaks + block.index * memory.most_peaks();
        const auto count = static_cast<int>(memory.peak_counts[block.index]);
        block.each(count, [&](int i) {
            std::size_t place = 0;
            for (int other = 0; other < count && place < wanted; ++other) {
                const bool ahead =
                    other < i ? !stronger(peaks[i], peaks[other]) : stronger(peaks[other], peaks[i]);
                place += ahead ? 1 : 0;
            }
            if (place < wanted) {
                features[block.index * wanted + place].point = peaks[i];
            }
        });
    }
};

struct Describe {
    using Shared = surf::Workspace;

    SurfMemory memory;
    std::size_t wanted;
    surf::Feature* features;

    [[nodiscard]] std::size_t blocks() const { return memory.slice.images * wanted; }

    template <typename Block>
    FCCD_PORTABLE void operator()(const Block& block, Shared& work) const {
        const std::size_t index = block.index / wanted;
        if (block.index % wanted >= memory.peak_counts[index]) {
            return;
        }
        const Grey<std::uint8_t> image = memory.slice.image(index);
        surf::Feature& feature = features[block.index];
        orient(block, image, {memory.integral(index), memory.pitch()}, feature.point, work);
        const surf::Window window = work.window;
        block.each(Shared::cells, [&](int cell) {
            const int across = cell % surf::patch_side;
            const int down = cell / surf::patch_side;
            int sum = 0;
            for (int row = window.first(down); row < window.end(down); ++row) {
                for (int column = window.first(across); column < window.end(across); ++column) {
                    const surf::Window::Spot spot = window.spot(image, column, row);
                    sum += window.overlap(row, down) * window.overlap(column, across) *
                           surf::sample_of(surf::four_pixels(image, spot.index), spot.right, spot.down);
                }
            }
            work.patch[cell] = window.mean(sum);
        });
        describe(block, work, feature);
    }
};

}  // namespace fccd::features::gpu
