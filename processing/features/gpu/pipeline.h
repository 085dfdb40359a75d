#pragma once

#include <atomic>
#include <cstring>
#include <deque>
#include <memory>
#include <numeric>

#include "processing/core/parallel.h"
#include "processing/features/gpu/kernels.h"

namespace fccd::features::gpu {

enum class Place : std::uint8_t { device, pinned };

/// Cuts a batch into slices, and has several lanes take them. A lane has a stream, its buffers and a host
/// thread, so one's copies overlap another's kernels. `Stream` is CUDA's, or one that the host plays.
template <typename Stream>
class Pipeline : public Device {
public:
    static constexpr std::size_t usual_slice_pixels = std::size_t{1} << 22U;

    explicit Pipeline(int device, std::size_t slice_pixels = usual_slice_pixels)
        : slice_pixels_{slice_pixels} {
        constexpr int lanes = 4;
        for (int i = 0; i < lanes; ++i) {
            lanes_.emplace_back(device);
        }
    }

    void count_codes(const lbp::Circle& circle, Images images, const Take<std::uint32_t>& take) override {
        const auto bins = static_cast<std::size_t>(circle.bins());
        for_each_slice(images, [&](Lane& lane, const Slice& slice, Members members) {
            auto* const counts = lane.zeros(slice.images * bins);
            lane.launch(CountCodes{circle, slice, counts});
            const auto fetched = lane.fetch(counts, slice.images * bins, lane.fetched_counts);
            lane.stream.wait();
            for (std::size_t i = 0; i < members.size(); ++i) {
                take(members[i], fetched.subspan(i * bins, bins));
            }
        });
    }

#ifdef FCCD_SURF
    void find_features(const surf::Search& search, Images images, const Take<surf::Feature>& take) override {
        for_each_slice(images, [&](Lane& lane, const Slice& slice, Members members) {
            const SurfMemory memory = find_peaks(lane, slice, search);
            const std::size_t wanted = search.points;
            auto* const features = lane.features.template reserve<surf::Feature>(slice.images * wanted);
            lane.launch(RankPeaks{memory, wanted, features});
            lane.launch(Describe{memory, wanted, features});
            const auto counts = lane.fetch(memory.peak_counts, slice.images, lane.fetched_counts);
            const auto fetched = lane.fetch(features, slice.images * wanted, lane.fetched_features);
            lane.stream.wait();
            for (std::size_t i = 0; i < members.size(); ++i) {
                take(members[i], fetched.subspan(i * wanted, std::min<std::size_t>(counts[i], wanted)));
            }
        });
    }
#endif

private:
    /// The numbers of a slice's images.
    using Members = std::span<const std::size_t>;

    /// Memory that only grows, and then loses its contents.
    template <Place place>
    class Store {
    public:
        template <typename T>
        T* reserve(std::size_t count) {
            if (count * sizeof(T) > bytes_) {
                bytes_ = 0;
                memory_.reset();
                memory_ = Stream::allocate(place, count * sizeof(T));
                bytes_ = count * sizeof(T);
            }
            return static_cast<T*>(memory_.get());
        }

    private:
        std::shared_ptr<void> memory_;
        std::size_t bytes_ = 0;
    };

    struct Lane {
        explicit Lane(int device) : stream{device} {}

        Stream stream;
        Store<Place::pinned> staged, fetched_counts, fetched_features;
        Store<Place::device> pixels, counts, integrals, responses, peaks, features;

        Slice upload(Images images, Members members) {
            const Grey<std::uint8_t> first = images[members.front()];
            const std::size_t bytes = members.size() * first.size();
            auto* const from = staged.template reserve<std::uint8_t>(bytes);
            auto* const to = pixels.template reserve<std::uint8_t>(bytes);
            for (std::size_t i = 0; i < members.size(); ++i) {
                std::memcpy(from + i * first.size(), images[members[i]].pixels, first.size());
            }
            stream.copy(to, from, bytes);
            return {{to, first.columns, first.rows}, members.size()};
        }

        std::uint32_t* zeros(std::size_t count) {
            auto* const values = counts.template reserve<std::uint32_t>(count);
            stream.clear(values, count * sizeof *values);
            return values;
        }

        template <typename Kernel>
        void launch(const Kernel& kernel) {
            if (kernel.blocks() > 0) {
                stream.launch(kernel);
            }
        }

        /// Holds the values once the stream has been waited for.
        template <typename T>
        std::span<const T> fetch(const T* values, std::size_t count, Store<Place::pinned>& store) {
            T* const to = store.template reserve<T>(count);
            stream.copy(to, values, count * sizeof(T));
            return {to, count};
        }
    };

    static SurfMemory find_peaks(Lane& lane, const Slice& slice, const surf::Search& search) {
        SurfMemory memory{slice};
        memory.integrals =
            lane.integrals.template reserve<std::uint32_t>(slice.images * memory.integral_size());
        memory.responses =
            lane.responses.template reserve<float>(slice.images * surf::layers * slice.first.size());
        memory.peaks = lane.peaks.template reserve<surf::Point>(slice.images * memory.most_peaks());
        memory.peak_counts = lane.zeros(slice.images);
        lane.launch(SumColumns{memory});
        lane.launch(SumRows{memory});
        const auto place = [&](int x, int y) { return static_cast<int>(y * memory.pitch() + x); };
        for (int octave = 0; octave < search.octaves; ++octave) {
            const OctaveKernel kernel{
                memory, surf::make_filters(octave, slice.first.columns, slice.first.rows, place),
                search.threshold};
            lane.launch(Respond{kernel});
            lane.launch(FindPeaks{kernel});
        }
        return memory;
    }

    template <typename Work>
    void for_each_slice(Images images, const Work& work) {
        constexpr std::size_t most_images = 256;
        const auto size_of = [&](std::size_t i) { return std::pair{images[i].columns, images[i].rows}; };
        std::vector<std::size_t> order(images.size());
        std::iota(order.begin(), order.end(), 0);  // NOLINT(modernize-use-ranges): that is C++23
        std::ranges::sort(order, {}, size_of);
        std::vector<Members> slices;
        for (Members rest = order; !rest.empty(); rest = rest.subspan(slices.back().size())) {
            const std::size_t most =
                std::min({rest.size(), most_images, slice_pixels_ / images[rest[0]].size()});
            std::size_t count = 1;
            while (count < most && size_of(rest[count]) == size_of(rest[0])) {
                ++count;
            }
            slices.push_back(rest.first(count));
        }
        std::atomic<std::size_t> next = 0;
        for_each_parallel(std::min(lanes_.size(), slices.size()), lanes_.size(), [&](std::size_t number) {
            Lane& lane = lanes_[number];
            lane.stream.enter();
            for (std::size_t i = next++; i < slices.size(); i = next++) {
                work(lane, lane.upload(images, slices[i]), slices[i]);
            }
        });
    }

    std::size_t slice_pixels_;
    std::deque<Lane> lanes_;
};

}  // namespace fccd::features::gpu
