#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "processing/xpcs/multi_tau.h"
#include "processing/xpcs/photons.h"
#include "processing/xpcs/two_time.h"
#include "tests/support/simd_targets.h"

namespace fccd::xpcs {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::NanSensitiveDoubleNear;
using testing::Pointwise;
using Frames = std::vector<std::vector<float>>;

class XpcsKernels : public test::OnEveryTarget {};
INSTANTIATE_TEST_SUITE_P(Simd, XpcsKernels, test::simd_targets(), test::target_name);

/// One row of pixels, in one bin.
Qmap one_bin(std::size_t pixels) {
    const Partition bin{std::vector<std::uint16_t>(pixels, 1), {1.0}, {0.0}, {0}};
    Qmap qmap{{pixels, 1}, std::vector<std::uint8_t>(pixels, 1), bin, bin};
    qmap.settle("the test's qmap");
    return qmap;
}

/// An empty frame is a missing one.
void add(MultiTau& correlator, const std::vector<float>& frame) {
    Events events;
    events.assign(frame);
    correlator.add(events, frame.empty() ? 0 : 1);
}

Frames random_frames(std::size_t count, std::size_t pixels, double occupancy, double loss,
                     std::mt19937& random) {
    Frames frames(count);
    for (std::vector<float>& frame : frames) {
        frame.resize(std::bernoulli_distribution{loss}(random) ? 0 : pixels);
        for (float& value : frame) {
            value =
                std::bernoulli_distribution{occupancy}(random) ? static_cast<float>(1 + random() % 65535) : 0;
        }
    }
    return frames;
}

/// Straight from the definition, for one static bin.
double plain_g2(std::span<const std::vector<float>> frames, std::size_t pixels, std::size_t width,
                std::size_t lag) {
    const std::size_t bins = frames.size() / width;
    std::vector<double> sums(bins * pixels);
    std::vector<double> present(bins);
    for (std::size_t frame = 0; frame < bins * width; ++frame) {
        present[frame / width] += frames[frame].empty() ? 0 : 1;
        for (std::size_t pixel = 0; pixel < frames[frame].size(); ++pixel) {
            sums[frame / width * pixels + pixel] += frames[frame][pixel];
        }
    }
    std::array<double, 4> totals{};
    auto& [pairs, products, past, future] = totals;
    for (std::size_t i = 0; i < (bins - lag) * pixels; ++i) {
        pairs += present[i / pixels] * present[i / pixels + lag];
        products += sums[i] * sums[i + lag * pixels];
        past += sums[i] * present[i / pixels + lag];
        future += present[i / pixels] * sums[i + lag * pixels];
    }
    return products * pairs / (past * future);
}

std::vector<double> plain_curve(std::span<const std::vector<float>> frames, std::size_t pixels,
                                std::size_t per_level) {
    std::vector<double> g2;
    for (std::size_t width = 1; width < frames.size(); width *= 2) {
        for (std::size_t lag = width == 1 ? 1 : per_level + 1;
             lag <= 2 * per_level && lag < frames.size() / width; ++lag) {
            g2.push_back(plain_g2(frames, pixels, width, lag));
        }
    }
    return g2;
}

TEST_P(XpcsKernels, MultiTauGivesTheExampleWorkedByHand) {
    const Qmap qmap = one_bin(2);
    Frames frames{{1, 0}, {2, 1}, {0, 3}, {1, 1}, {3, 0}, {0, 2}, {1, 1}, {2, 0}};
    const auto correlate = [&] {
        MultiTau correlator{qmap, {}, {.delays_per_level = 1, .block_bytes = 0}};
        std::ranges::for_each(frames, [&](const auto& frame) { add(correlator, frame); });
        return normalise(correlator.sums(/*last=*/true), qmap);
    };
    EXPECT_THAT(correlate().g2, Pointwise(DoubleNear(1e-9), {0.772058824, 0.489795918, 0.888888889}));
    EXPECT_THAT(correlate().error, Pointwise(DoubleNear(1e-9), {0.097222222, 0.122448980, 0.1}));
    frames[2].clear();
    EXPECT_THAT(correlate().g2, Pointwise(DoubleNear(1e-9), {0.75, 0.8, 1.071428571}));
    EXPECT_THAT(correlate().error, Pointwise(DoubleNear(1e-9), {0.052083333, 0.041666667, 0.05}));
}

TEST_P(XpcsKernels, EverySnapshotEqualsTheDefinitionHoweverBlocksFall) {
    std::mt19937 random{5};
    for (std::size_t trial = 0; trial < 24; ++trial) {
        const std::size_t pixels = trial == 0 ? 1100 : 1 + random() % 40;
        const std::size_t per_level = 1 + random() % 7;
        const Frames frames =
            random_frames(trial == 1 ? 8300 : 1 + random() % 300, pixels, trial % 2 == 0 ? 0.5 : 0.02,
                          0.2 * static_cast<double>(trial % 3), random);
        const Qmap qmap = one_bin(pixels);
        MultiTau live{qmap, {}, {.delays_per_level = per_level, .block_bytes = random() % 20000}};
        for (std::size_t count = 1; count <= frames.size(); ++count) {
            add(live, frames[count - 1]);
            if (count < frames.size() && random() % (1 + frames.size() / 8) != 0) {
                continue;
            }
            const MultiTauSums sums = live.sums(/*last=*/count == frames.size());
            const std::vector<double> expected =
                plain_curve(std::span{frames}.first(count), pixels, per_level);
            ASSERT_THAT(normalise(sums, qmap).g2, Pointwise(NanSensitiveDoubleNear(1e-9), expected))
                << "trial " << trial << " after " << count << " frames";
        }
    }
}

TEST_P(XpcsKernels, TwoTimeEqualsTheDefinitionAfterSnapshotsAndHalving) {
    constexpr std::size_t pixels = 300;
    std::mt19937 random{6};
    const Frames frames = random_frames(150, pixels, 0.4, 0, random);
    TwoTime two_time{one_bin(pixels), {}, {.labels = {1}, .most_rows = 80}};
    Frames rows(75, std::vector<float>(pixels));
    Image map;
    for (std::size_t frame = 0; frame < frames.size(); ++frame) {
        Events events;
        events.assign(frames[frame]);
        events.add_to(rows[frame / 2]);
        two_time.add(events, std::array{std::reduce(events.value.begin(), events.value.end(), 0.0,
                                                    [](double a, double b) { return a + b; })});
        map = frame % 7 == 2 ? two_time.maps().front().correlation : map;
    }
    ASSERT_EQ(map.rows, rows.size());
    const auto dot = [](const std::vector<float>& a, const std::vector<float>& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    const std::vector<float> ones(pixels, 1);
    for (std::size_t i = 0; i < map.values.size(); ++i) {
        const auto& earlier = rows[i / rows.size()];
        const auto& later = rows[i % rows.size()];
        ASSERT_NEAR(map.values[i], pixels * dot(earlier, later) / dot(earlier, ones) / dot(later, ones), 1e-5)
            << i;
    }
}

TEST_P(XpcsKernels, PhotonCountingGivesCsxtoolsAnswer) {
    constexpr Shape shape{9, 5};
    std::vector<float> image(shape.pixels());
    for (const auto& [pixel, value] :
         std::map<int, float>{{20, 60}, {21, 25}, {11, 10}, {28, 5}, {24, 50}, {25, 50}}) {
        image[pixel] = value;
    }
    image[10] = NAN;
    image[8] = 100;  // on the border
    PhotonOptions options{.seed{30, 200}, .sum{80, 120}, .spread{0, 100}, .both_ties = true};
    const auto count = [&] { return Events{PhotonCounter{shape, options}.clusters(image)}; };
    EXPECT_THAT(count().index, ElementsAre(20, 24, 25));
    EXPECT_THAT(count().value, ElementsAre(95, 100, 100));
    options.both_ties = false;
    EXPECT_THAT(count().index, ElementsAre(20, 24));
    options.spread = {20.949F, 20.951F};
    EXPECT_THAT(count().index, ElementsAre(20));
    options.spread = {23.570F, 23.571F};
    EXPECT_THAT(count().index, ElementsAre(24));
}

}  // namespace
}  // namespace fccd::xpcs
